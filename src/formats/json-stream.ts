/**
 * Yields the JSON objects that a text starts with, each with its line. Returns the rest of the text, from the first
 * thing that is not such an object, and the line on which that rest starts.
 */
export function* leadingJsonObjects(
  text: string,
): Generator<{ value: unknown; line: number }, { text: string; line: number }> {
  let [rest, line] = [text, 1];
  while (/^\s*\{/.test(rest)) {
    const json = rest.slice(0, endOfObject(rest));
    let value: unknown;
    try {
      value = JSON.parse(json);
    } catch {
      break;
    }
    yield { value, line: line + lineBreaks(json.slice(0, json.indexOf('{'))) };
    line += lineBreaks(json);
    rest = rest.slice(json.length);
  }
  return { text: rest, line };
}

/** The offset after the brace that closes the first one, or 0 if none does. It reads each character once. */
function endOfObject(text: string): number {
  let [depth, isInString] = [0, false];
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
    if (token === '"') isInString = !isInString;
    else if (isInString) continue;
    else if (token === '{') depth++;
    else if (token === '}' && --depth === 0) return index + 1;
  }
  return 0;
}

const lineBreaks = (text: string): number => text.split('\n').length - 1;
