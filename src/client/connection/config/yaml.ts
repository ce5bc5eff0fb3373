/** The first document of a text, which is all that kubectl reads of a kubeconfig or of a plugin's output. */
export async function parseYaml(text: string, invalid: (problem: string) => Error): Promise<unknown> {
  const yaml = await import('../../../base/formats/yaml.js');
  const [first] = yaml.parseYaml(text, (line, problem) => invalid(`line ${line}: ${problem}`));
  return first?.value ?? null;
}
