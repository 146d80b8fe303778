# One image for servers, workers and the screener. See docs/deploying.md.

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/fivewire
RUN /opt/fivewire/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/fivewire/bin/pip wheel --no-cache-dir --no-deps --wheel-dir dist .
RUN /opt/fivewire/bin/pip install --no-cache-dir --no-deps dist/*.whl && /opt/fivewire/bin/pip check

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home --home-dir /data --shell /usr/sbin/nologin fivewire \
    && install -d -o fivewire -g fivewire -m 700 /data
COPY --from=build /opt/fivewire /opt/fivewire
ENV PATH=/opt/fivewire/bin:$PATH FIVEWIRE_HOME=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["fivewire-server", "serve", "--host", "0.0.0.0"]
