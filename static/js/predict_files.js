// The files that were chosen or dropped, each with its path as `howhard predict` would see it.

const isHidden = (path) => path.split("/").some((part) => /^(\.|__MACOSX|@eaDir|~\$)/.test(part));

/** One folder alone is left out of the paths, and several stay in them. */
function belowTheirFolder(found) {
  const tops = new Set(found.map(({ path }) => (path.includes("/") ? path.split("/")[0] : "")));
  const skip = tops.size === 1 && !tops.has("") ? [...tops][0].length + 1 : 0;
  return found
    .map(({ file, path }) => ({ file, path: path.slice(skip), inFolder: path.includes("/") }))
    .filter(({ path }) => !isHidden(path));
}

export function chosen(files) {
  return belowTheirFolder([...files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
}

async function filesBelow(entry) {
  if (entry.isFile) return [{ file: await new Promise(entry.file.bind(entry)), path: entry.fullPath.slice(1) }];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) { // a hundred at a time
    found.push(await Promise.all(some.map(filesBelow)));
  }
  return found.flat(2);
}

export async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some(({ isDirectory }) => isDirectory)) return chosen(files);
  return belowTheirFolder((await Promise.all(entries.map(filesBelow))).flat());
}
