// Uploads with progress, and suggests the start time from the file itself, never from the time of upload.
const form = document.querySelector("#upload");
const SECONDS_FROM_1904_TO_1970 = 2082844800;
const MAX_BOXES = 100;

function timeInName(name) {
  const parts = name.match(/(20\d\d)\D?(0[1-9]|1[0-2])\D?([0-3]\d)\D{0,4}([01]\d|2[0-3])\D?([0-5]\d)\D?([0-5]\d)/);
  return parts && `${parts.slice(1, 4).join("-")}T${parts.slice(4).join(":")}`;
}

// The creation time in the header of an MP4 or MOV file, which lies in the box moov/mvhd.
async function createdAt(file) {
  for (let offset = 0, boxes = 0; offset + 32 <= file.size && boxes < MAX_BOXES; boxes++) {
    const bytes = await file.slice(offset, offset + 32).arrayBuffer();
    const box = new DataView(bytes);
    const type = new TextDecoder().decode(bytes.slice(4, 8));
    if (type === "mvhd") {
      const since1904 = box.getUint8(8) ? Number(box.getBigUint64(12)) : box.getUint32(12);
      const time = new Date((since1904 - SECONDS_FROM_1904_TO_1970) * 1000);
      return time.getFullYear() > 2000 ? time : null;
    }
    const size = box.getUint32(0) === 1 ? Number(box.getBigUint64(8)) : box.getUint32(0);
    if (size < 8) break;
    offset += type === "moov" ? 8 : size;
  }
  return null;
}

function onSiteClock(time) {
  return time?.toLocaleString("sv-SE", { timeZone: form.dataset.zone }).replace(" ", "T");
}

let suggested = "";
async function suggestStart() {
  const [file] = form.file.files;
  if (!file) return;
  const named = timeInName(file.name);
  const found = named ?? onSiteClock(await createdAt(file));
  if (form.started_at.value !== suggested) return;
  form.started_at.value = found ?? "";
  suggested = form.started_at.value;
  document.querySelector("#start-hint").textContent = suggested
    ? `Taken from the file's ${named ? "name" : "header"}. Check it against the clock in the picture.`
    : "The file does not say when it begins. Enter the time by the camera's clock.";
}

function upload(event) {
  event.preventDefault();
  const [button, progress, problem] = ["button", "progress", "[role=alert]"].map((what) => form.querySelector(what));
  const request = new XMLHttpRequest();
  request.open("POST", form.action);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.onloadend = () => {
    if (request.response?.id) return location.assign(`${form.dataset.then}${request.response.id}/`);
    problem.textContent = request.response
      ? Object.values(request.response).flat().join(" ")
      : "The upload did not get through: the connection broke, or the file is too large. Nothing was counted.";
    [button.disabled, progress.hidden, problem.hidden] = [false, true, false];
  };
  request.send(new FormData(form));
  [button.disabled, progress.hidden, problem.hidden] = [true, false, true];
}

form?.file.addEventListener("change", suggestStart);
form?.addEventListener("submit", upload);
