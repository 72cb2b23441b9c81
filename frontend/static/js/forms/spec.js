// Read a spec out of the controls that parts/fields.html makes. The server is the only judge:
// what does not look like a number is sent as it was typed, and comes back with an error.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** The spec, and the field behind each of its paths, such as "regularizers.0.rate". */
export function readSpec(form) {
  const fields = new Map();

  function read(field, path) {
    fields.set(path.join("."), field);
    const { widget, key, tagName } = field.dataset;
    const members = childrenOf(field);
    if (widget === "any_of") {
      const ticked = members.filter(isOn).map((member, index) => read(member, [...path, index]));
      return ticked.length || !("nullable" in field.dataset) ? ticked : null;
    }
    if (widget === "one_of") {
      const chosen = members.find((member) => member.dataset.key === controlOf(field).value);
      return chosen ? read(chosen, path) : null;
    }
    if (widget === "vary") {
      const rows = members.map((row) => [controlOf(row).value, row]);
      return Object.fromEntries(rows.map(([name, row]) => [name, read(row, [...path, name])]));
    }
    if (widget === "values") return readValues(field);
    if (widget !== "group") return readValue(field);
    if (field.matches(".toggle") && !isOn(field)) return null;
    const object = tagName ? { [tagName]: key } : {};
    for (const member of members) {
      object[member.dataset.key] = read(member, [...path, member.dataset.key]);
    }
    return object;
  }

  return { spec: read(form, []), fields };
}

export const controlOf = (field) => field.querySelector("input, select");

const isOn = (toggle) => controlOf(toggle).checked;

function childrenOf(field) {
  const parentOf = (child) => child.parentElement.closest("[data-widget]");
  const isRead = (child) => parentOf(child) === field && !child.closest("[data-omitted]");
  return [...field.querySelectorAll("[data-widget]")].filter(isRead);
}

/** An empty field is null where that is allowed, and else undefined, which means its default. */
function readValue(field) {
  const { widget, nullable } = field.dataset;
  const control = controlOf(field);
  if (widget === "boolean") return control.checked;
  if (widget === "choice") return JSON.parse(control.selectedOptions[0].dataset.json);
  const text = control.value.trim();
  if (!text && nullable !== undefined) return null;
  if (widget === "list") return scalars(text);
  if (!text) return undefined;
  if (widget === "json") return jsonOrText(text);
  return widget === "number" ? scalar(text) : text;
}

/** What a study tries for one field: a list, whose items may be JSON, or a range. */
function readValues(row) {
  const text = row.querySelector("input").value.trim();
  const form = row.querySelector('[data-part="form"]').value;
  if (form !== "list") {
    const words = text.split(/\s+to\s+|[\s,]+/).filter(Boolean);
    return { low: scalar(words[0] ?? ""), high: scalar(words.slice(1).join(" ")), log: form === "log" };
  }
  const list = jsonOrText(`[${text}]`);
  return Array.isArray(list) ? list : scalars(text);
}

const scalars = (text) => text.split(/[\s,]+/).filter(Boolean).map(scalar);

export function scalar(text) {
  return NUMBER.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}

function jsonOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
