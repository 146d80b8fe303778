// Moments are typed in the viewer's zone and sent as milliseconds. The timeline opens at its end.
for (const field of document.querySelectorAll("[data-datetime]")) {
  const sent = field.form.elements[field.dataset.datetime];
  const throughTheSecond = sent.name === "since" ? 0 : 999;
  const read = () => {
    sent.value = field.value ? Math.max(new Date(field.value).getTime(), 0) + throughTheSecond : "";
  };
  field.addEventListener("input", read);
  if (field.value) read(); // typed before this script ran
  else if (sent.value) {
    const moment = new Date(Math.floor(sent.value / 1000) * 1000);
    field.valueAsNumber = moment - moment.getTimezoneOffset() * 60_000;
  }
}

const lanes = document.querySelector(".lanes");
if (lanes && !location.hash && !location.search.includes("after=")) lanes.scrollTop = lanes.scrollHeight;
