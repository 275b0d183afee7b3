"use strict";

const CLOSE_UP = 0.4; // the face's share of the picture's height
const TRUSTED = 0.8;
const CARDS_AT_A_TIME = 120;

const byId = (id) => document.getElementById(id);
const { videos, failures, doubtful } = JSON.parse(byId("contents").textContent);
const controls = byId("controls").elements;

for (const [index, video] of videos.entries()) {
  video.index = index;
  // In the order of Card, in outputs/report_page.py.
  video.shots = video.shots.map(
    ([first, frames, start, end, shown, skin, faces, hands, faceHeight, confidence, lowest, lowestTime], number) =>
      ({ video, number, first, frames, start, end, shown, skin, faces, hands, faceHeight, confidence, lowest, lowestTime }),
  );
}
const shots = videos.flatMap((video) => video.shots);
const isDoubtful = (shot) => shot.confidence < doubtful;

const ORDERS = {
  doubt: (shot) => shot.confidence,
  lowest: (shot) => shot.lowest,
  trust: (shot) => -shot.confidence,
  faces: (shot) => -shot.faces,
  closeUp: (shot) => -shot.faceHeight,
  skin: (shot) => -shot.skin,
  time: () => 0,
};
const FILTERS = {
  all: () => true,
  skin: (shot) => shot.skin > 0,
  noSkin: (shot) => shot.skin === 0,
  faces: (shot) => shot.faces > 0,
  oneFace: (shot) => shot.faces === 1,
  group: (shot) => shot.faces > 1,
  noFace: (shot) => shot.faces === 0,
  hands: (shot) => shot.faces === 0 && shot.hands > 0,
};

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
const listed = (...parts) => parts.filter(Boolean).join(" · ");

function clock(seconds) {
  const tenths = Math.round(10 * Math.max(seconds, 0));
  const minutes = String(Math.floor(tenths / 600) % 60).padStart(2, "0");
  return `${Math.floor(tenths / 36000)}:${minutes}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** A copy of a template, with text by class name. Names only ever enter the page as text. */
function filled(template, texts) {
  const element = byId(template).content.firstElementChild.cloneNode(true);
  for (const [name, text] of Object.entries(texts)) element.querySelector(`.${name}`).textContent = text;
  return element;
}

// The videos

let chosenVideo = null;

function videoButton(video) {
  const start = video.shots[0]?.start ?? 0;
  const end = video.shots.at(-1)?.end ?? 0;
  const peak = Math.max(0, ...video.skin.map(([, skin]) => skin));
  const doubts = video.shots.filter(isDoubtful);
  const button = filled("video", {
    name: video.name,
    facts: listed(count(video.shots.length, "shot"), `${doubts.length.toLocaleString("en")} doubtful`),
    start: clock(start),
    peak: `peak ${percent(peak)}`,
    end: clock(end),
  });

  const x = (time) => (time - start) / (end - start || 1);
  const y = (skin) => 1 - (0.85 * skin) / Math.max(peak, 0.01); // a speck must not fill the chart
  const line = video.skin.map(([time, skin]) => `L${x(time)} ${y(skin)}`).join("");
  button.querySelector(".skin").setAttribute("d", `M0 1V${y(video.skin[0]?.[1] ?? 0)}${line}H1V1Z`);
  const bands = doubts.map((shot) => {
    const next = video.shots[shot.number + 1];
    return `M${x(shot.start)} 0H${next ? x(next.start) : 1}V0.1H${x(shot.start)}Z`;
  });
  button.querySelector(".doubt").setAttribute("d", bands.join(""));

  button.addEventListener("click", () => {
    chosenVideo = chosenVideo === video ? null : video;
    for (const other of byId("videos").children) other.ariaPressed = other === button && chosenVideo !== null;
    update();
  });
  return button;
}

// The shots. A shelf has too many to draw, so cards are added as the end of the page comes into view.

let matching = [];
const thumbnailBlocks = document.getElementsByClassName("thumbnails");
const waiting = new Map(); // images whose thumbnails the browser has yet to read

function showThumbnails() {
  const complete = thumbnailBlocks.length - (document.readyState === "loading" ? 1 : 0);
  for (const [image, { video, number }] of waiting) {
    if (video.index >= complete) continue;
    video.thumbnails ??= thumbnailBlocks[video.index].textContent.trim().split("\n");
    image.src = `data:image/webp;base64,${video.thumbnails[number]}`;
    waiting.delete(image);
  }
}

function card(shot) {
  const people = listed(
    shot.faces && count(shot.faces, "face"),
    shot.hands && count(shot.hands, "hand"),
  );
  const figure = filled("shot", {
    confidence: shot.confidence.toFixed(2),
    lowest: shot.lowest < doubtful && !isDoubtful(shot) ? `${shot.lowest.toFixed(2)} at ${clock(shot.lowestTime)}` : "",
    framing: shot.faceHeight >= CLOSE_UP ? "close-up" : "",
    time: clock(shot.start),
    skin: shot.skin ? `skin ${percent(shot.skin)}` : "no skin",
    facts: listed(`${(shot.end - shot.start).toFixed(1)} s`, people),
    name: videos.length > 1 ? shot.video.shortName : "",
  });
  figure.classList.add(isDoubtful(shot) ? "doubtful" : shot.confidence < TRUSTED ? "fair" : "trusted");
  figure.title = [
    shot.video.name,
    `Shot ${shot.number}: ${count(shot.frames, "frame")} from frame ${shot.first}`,
    `Shown: frame ${shot.shown}`,
    `Confidence: mean ${shot.confidence.toFixed(2)}, lowest ${shot.lowest.toFixed(2)} at ${clock(shot.lowestTime)}`,
  ].join("\n");
  waiting.set(figure.querySelector("img"), shot);
  return figure;
}

function addCards() {
  const drawn = byId("shots").childElementCount;
  if (drawn === matching.length) return;
  byId("shots").append(...matching.slice(drawn, drawn + CARDS_AT_A_TIME).map(card));
  showThumbnails();
  endOfPage.disconnect(); // so that it reports again if the end is still in view
  endOfPage.observe(byId("more"));
}

function update() {
  const order = ORDERS[controls.sort.value];
  const wanted = FILTERS[controls.people.value];
  const limit = controls.confidence.valueAsNumber;
  const leastFace = controls.closeUps.checked ? CLOSE_UP : 0;
  matching = (chosenVideo?.shots ?? shots)
    .filter((shot) => wanted(shot) && shot.confidence <= limit && (shot.faceHeight ?? 0) >= leastFace)
    .sort((one, other) => order(one) - order(other));
  controls.limit.value = limit.toFixed(2);
  controls.count.value = `${matching.length.toLocaleString("en")} of ${count(shots.length, "shot")}`;
  waiting.clear();
  byId("shots").replaceChildren();
  addCards();
  scrollTo(0, Math.min(scrollY, document.querySelector("main").offsetTop));
}

const endOfPage = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && addCards(), { rootMargin: "800px" });

// A card has little room, so it leaves out a disc's VIDEO_TS, and the folder that all the videos share.
const names = videos.map((video) => video.name.replace(/[/\\]VIDEO_TS(?= \(title)/i, ""));
let sharedFolder = names[0]?.match(/^.*[/\\]/s)?.[0] ?? "";
while (!names.every((name) => name.startsWith(sharedFolder))) {
  sharedFolder = sharedFolder.replace(/[^/\\]*[/\\]$/, "");
}
for (const video of videos) video.shortName = names[video.index].slice(sharedFolder.length);

byId("totals").textContent = listed(
  count(videos.length, "video"),
  count(shots.length, "shot"),
  `${shots.filter(isDoubtful).length.toLocaleString("en")} doubtful, with a mean confidence under ${doubtful}`,
  failures.length && `${count(failures.length, "video")} failed`,
);
byId("failed").hidden = !failures.length;
for (const failure of failures) byId("failures").append(filled("failure", failure));
for (const video of videos) byId("videos").append(videoButton(video));
const hasKinds = shots.some((shot) => shot.faces !== null);
for (const control of document.querySelectorAll(".needs-faces")) control.disabled = !hasKinds;

byId("controls").addEventListener("input", update);
new MutationObserver(showThumbnails).observe(document.body, { childList: true });
document.addEventListener("DOMContentLoaded", showThumbnails);
update();
