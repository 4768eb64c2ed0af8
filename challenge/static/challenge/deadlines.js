// Offers deadlines in the browser's time zone.
"use strict";

function offerOwnZone(root) {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  for (const select of root.querySelectorAll("select[data-zone]")) {
    if (![...select.options].some((option) => option.value === own)) continue;
    const clock = select.previousElementSibling;
    const shown = select.nextElementSibling?.value;
    if (!select.value) {
      select.value = own;
    } else if (shown && select.value === "UTC" && Date.parse(`${clock.value}Z`) === Date.parse(`${shown.slice(0, 19)}Z`)) {
      const moment = new Date(shown);
      clock.value = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 19);
      select.value = own;
    }
  }
}

offerOwnZone(document);
document.addEventListener("formset:added", (event) => offerOwnZone(event.target));
