// New quiet hours start out in the viewer's zone.
const zone = document.querySelector("[name=timezone]");
if (zone) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
