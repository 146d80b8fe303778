from django.apps import AppConfig
from django.urls import register_converter
from django.urls.converters import IntConverter


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"  # what a database integer holds


class WebConfig(AppConfig):
    name = "web"

    def ready(self) -> None:
        register_converter(IdConverter, "id")
