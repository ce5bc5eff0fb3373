/** The JSON object that a text starts with, if there is one, and the part of the text up to its end. */
export function leadingJsonObject(text: string): { source: string; value: unknown } | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const source = text.slice(0, endOfObject(text));
  try {
    return { source, value: JSON.parse(source) };
  } catch {
    return undefined;
  }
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
