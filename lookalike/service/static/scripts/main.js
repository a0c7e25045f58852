// Shows whatever query the address holds. Every control only changes the address.
import { listenForCrops, showCrop } from "./crop.js";
import { byId } from "./dom.js";
import { showExplanation } from "./explanation.js";
import { closeFacet, offerFacets, showFilters } from "./filters.js";
import { fillHome } from "./home.js";
import { choosePhoto, limitUploads, listenForInput, showWords } from "./intake.js";
import { announce, clearProblem, showProblem } from "./messages.js";
import { findGarments, showOutfit } from "./outfit.js";
import { openPhoto } from "./photo.js";
import { NO_OPTIONS, NO_SUBJECT, addressOf, current, follow, go } from "./query.js";
import { awaitResults, clearResults, showResults } from "./results.js";
import { answerTo } from "./searching.js";
import { Problem, request } from "./service.js";
import { prune } from "./store.js";
import { clearTags, showSubject, showTags } from "./subject.js";

const SLOW_MS = 5000;
const RETRY = { "Try again": () => search(current()) };

let catalog = null;
let photo = null;
let last = null; // The search that is running or shown: its query, and a way to stop it.

function arrive(scroll) {
  const query = current();
  const differsOnlyIn = (changes) => last && addressOf({ ...last.query, ...changes }) === addressOf({ ...query, ...changes });
  showWords(query);
  if (differsOnlyIn({ why: false }) && last.query.why !== query.why) {
    last.query = query;
    return showExplanation(query, photo, Boolean(catalog?.explains));
  }
  const isMore = differsOnlyIn({ k: "" }) && last.query.k !== query.k;
  if (query.photo !== last?.query.photo || query.id !== last?.query.id) closeFacet();
  if (!differsOnlyIn({ ...NO_OPTIONS, why: false })) scrollTo(0, 0);
  search(query, isMore, scroll);
}

async function search(query, isMore = false, scroll = 0) {
  last?.controller.abort();
  last = { query, controller: new AbortController() };
  const { signal } = last.controller;
  const stopWatching = watchForSlowness(signal);
  const focused = document.activeElement;
  if (photo?.key !== query.photo) photo = null;
  clearProblem();
  byId("notice").hidden = true;
  if (!isMore) clearTags();
  show(query, isMore);
  // The control that led here may be gone, and the keyboard's place with it.
  if (!focused.isConnected || !focused.checkVisibility()) byId(isEmpty(query) ? "welcome" : "heading").focus({ preventScroll: true });
  try {
    if (!catalog) adopt((await request("/v1/catalog", { signal })).body);
    const opened = query.photo ? await openPhoto(query.photo, signal) : null;
    signal.throwIfAborted();
    photo = opened;
    if (query.photo && !photo) {
      byId("notice").hidden = false;
      announce(byId("notice").firstElementChild.textContent);
      query = { ...query, ...NO_SUBJECT, k: query.k };
    }
    show({ ...query, why: current().why }, isMore);
    if (isEmpty(query)) return;
    const answer = await answerTo(query, photo, signal);
    signal.throwIfAborted();
    showResults(query, answer, catalog);
    showTags(answer, catalog);
    if (scroll) scrollTo(0, scroll);
    if (photo && catalog.finds_outfits) findGarments(query, photo);
  } catch (error) {
    if (!signal.aborted) fail(error, query);
  } finally {
    stopWatching();
  }
}

function watchForSlowness(signal) {
  let message;
  const timer = setTimeout(() => {
    if (!signal.aborted) message = showProblem("The service is slow to answer. Still waiting…", RETRY);
  }, SLOW_MS);
  return () => {
    clearTimeout(timer);
    message?.remove();
  };
}

const isEmpty = (query) => !(query.text || query.id || query.photo);

function show(query, isMore) {
  byId("home").hidden = !isEmpty(query);
  byId("search").hidden = isEmpty(query);
  showSubject(query, photo);
  showCrop(query, photo);
  showOutfit(query, photo);
  showExplanation(query, photo, Boolean(catalog?.explains));
  showFilters(query);
  if (!isEmpty(query)) return awaitResults(query, isMore);
  clearResults();
  document.title = "lookalike";
}

function adopt(overview) {
  catalog = overview;
  limitUploads(catalog.max_upload_megabytes);
  fillHome(catalog);
  offerFacets(catalog);
}

function fail(error, query) {
  clearResults();
  if (!(error instanceof Problem)) {
    showProblem("Something went wrong on this page.", RETRY);
    throw error;
  }
  if (![404, 413, 422].includes(error.status)) return showProblem(error.message, RETRY);
  // The query itself was refused, so asking again wouldn't help.
  const remedies = {};
  const isBadFile = query.photo && !photo;
  if (isBadFile || error.status === 404) byId("subject").hidden = true;
  if (!isBadFile && addressOf(query) !== addressOf({ ...query, ...NO_OPTIONS })) remedies["Reset the filters"] = () => go(NO_OPTIONS);
  if (query.photo) remedies["Choose another photo"] = choosePhoto;
  else remedies["Start again"] = () => byId("start").click();
  showProblem(error.message, remedies);
}

listenForInput();
listenForCrops();
follow(arrive);
prune();
