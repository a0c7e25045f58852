// The last few photos, kept in this browser so that Back and reload have them. The service keeps none.

const MAX_PHOTOS = 12;
const MAX_AGE_MS = 24 * 60 * 60 * 1000;

// For this visit, and for a browser that refuses storage.
const inMemory = new Map();

/** Returns the photo's key. Keys start with the time, so they sort by age. */
export async function keep(file) {
  const key = Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
  // A copy, which outlasts a file that is moved or edited.
  const photo = { bytes: await file.arrayBuffer(), type: file.type };
  inMemory.set(key, photo);
  if (inMemory.size > MAX_PHOTOS) inMemory.delete(inMemory.keys().next().value);
  transact((photos) => photos.put(photo, key)).then(prune);
  return key;
}

export async function recall(key) {
  const photo = inMemory.get(key) ?? (await transact((photos) => photos.get(key)));
  return photo && new Blob([photo.bytes], { type: photo.type });
}

export async function prune() {
  const keys = (await transact((photos) => photos.getAllKeys())) ?? [];
  const oldest = (Date.now() - MAX_AGE_MS).toString(36);
  for (const key of keys.filter((key, place) => key < oldest || place < keys.length - MAX_PHOTOS)) {
    await transact((photos) => photos.delete(key));
  }
}

/** Gives undefined where storage fails. */
function transact(work) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("lookalike");
    opening.onupgradeneeded = () => opening.result.createObjectStore("photos");
    opening.onerror = reject;
    opening.onsuccess = () => resolve(opening.result);
  })
    .then((database) => new Promise((resolve, reject) => {
      const transaction = database.transaction("photos", "readwrite");
      const asked = work(transaction.objectStore("photos"));
      transaction.oncomplete = () => resolve(asked.result);
      transaction.onabort = reject;
      database.close(); // Once the transaction has ended.
    }))
    .catch(() => undefined);
}
