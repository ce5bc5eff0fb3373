import { ConfigMaps, parseFieldSelector, parseLabelSelector } from 'kube-informers';
import { startTestServer } from 'kube-informers/testing';
import { describe, expect, test } from 'vitest';

const invalid = (problem: string) =>
  expect.objectContaining({ code: 'INVALID_SELECTOR', message: expect.stringContaining(problem) });
const expression = (parts: object) => ({ matchExpressions: [{ key: 'a', operator: 'Exists' }, parts] });

describe('a bad selector is refused with the part that is wrong', () => {
  test.each<[unknown, string]>([
    ['app=web,', 'expected a label key after ",", but found nothing'],
    ['app web', 'expected an operator (=, ==, !=, in, notin, >, <) after "app", but found "web"'],
    ['tier in (a,b', 'expected "," or ")" after "b"'],
    ['app=web=2', 'expected "," or the end after "web"'],
    ['Example.com/app=web', 'the prefix of the key "Example.com/app"'],
    [`app=${'x'.repeat(64)}`, 'must be up to 63 letters'],
    ['size>big', 'must be a whole number'],
    ['app=\u001b[2J', 'the value "\\u001b[2J" of "app"'],
    [undefined, 'but found undefined'],
    [7, 'but found 7'],
    [['app=web'], 'but found an array'],
    [new Map([['app', 'web']]), 'a plain map of labels, but found an object'],
    [Promise.resolve('app=web'), 'a plain map of labels, but found a promise'],
    [{ app: undefined }, 'the value of "app" must be a string, but is undefined'],
    [{ replicas: 3 }, 'the value of "replicas" must be a string, but is 3'],
    [{ app: 'web,tier=db' }, 'the value "web,tier=db" of "app"'],
    [{ 'app=web,tier': 'db' }, 'the key "app=web,tier"'],
    [{ matchLabels: { app: 'web' }, tier: 'db' }, '"tier" cannot stand beside matchLabels'],
    [{ matchLabels: ['app'] }, 'matchLabels must be a plain object'],
    [{ matchExpressions: {} }, 'matchExpressions must be an array'],
    [expression({ key: 'b', operator: 'in', values: ['c'] }), 'in matchExpressions[1], the operator must be In'],
    [expression({ key: 'b', operator: 'In', values: 'c' }), 'values must be an array'],
    [expression({ key: 'b', operator: 'In', values: ['c),d in (e'] }), 'the value "c),d in (e" of "b"'],
  ])('label selector %j', (input, problem) => {
    expect(() => parseLabelSelector(input as never)).toThrow(invalid(problem));
  });

  test.each<[unknown, string]>([
    ['status.phase', '"status.phase" needs one of the operators'],
    ['a=b=c', 'the value "b=c" holds "="'],
    ['a=b\\n', 'holds "\\\\n"'],
    [null, 'but found null'],
    [new Map([['a', 'b']]), 'a plain map of fields, but found an object'],
    [{ 'a=b,c': 'd' }, '"a=b,c" is not the path of a field'],
    [{ 'status.phase!': 'Failed' }, '"status.phase!" is not the path of a field'],
    [{ 'spec.nodeName': undefined }, 'the value of "spec.nodeName" must be a string'],
    [{ 'status.replicas': 1.5 }, 'but is 1.5'],
  ])('field selector %j', (input, problem) => {
    expect(() => parseFieldSelector(input as never)).toThrow(invalid(problem));
  });

  test('a huge one is not repeated in full', () => {
    expect(() => parseLabelSelector(`app=${'x'.repeat(1_000_000)}`)).toThrow(/^.{100,1000}$/);
  });
});

describe('keys that JavaScript gives a meaning', () => {
  test.each(['constructor', 'toString', 'hasOwnProperty', 'matches', 'matchLabels'])(
    '%s is an ordinary label',
    (key) => {
      const selectors = [parseLabelSelector(key), parseLabelSelector(`${key}=a`), parseLabelSelector({ [key]: 'a' })];
      expect(selectors.map((selector) => selector.matches({ [key]: 'a' }))).toEqual([true, true, true]);
      expect(selectors.map((selector) => selector.matches({}))).toEqual([false, false, false]);
      expect(parseLabelSelector(`!${key}`).matches({})).toBe(true);
    },
  );

  test('__proto__ is an invalid label key, and is not skipped', () => {
    for (const input of [
      '__proto__=a',
      JSON.parse('{"__proto__":"a"}'),
      JSON.parse('{"matchLabels":{"__proto__":"a"}}'),
    ]) {
      expect(() => parseLabelSelector(input)).toThrow(invalid('the key "__proto__"'));
    }
  });

  test.each(['__proto__', 'constructor'])('%s is an ordinary field', (key) => {
    const selector = parseFieldSelector({ [`${key}.name`]: 'Object' });
    expect(selector.matches(JSON.parse(`{"${key}":{"name":"Object"}}`))).toBe(true);
    expect(selector.matches({})).toBe(false);
    expect(parseFieldSelector({ [key]: 'a' }).toString()).toBe(`${key}=a`);
  });
});

test('fields that JSON leaves out are matched as the server does', () => {
  const pod = { apiVersion: 'v1', kind: 'Pod', spec: {} };
  expect(parseFieldSelector({ 'spec.hostNetwork': false, 'spec.nodeName': '' }).matches(pod)).toBe(true);
  expect(parseFieldSelector({ 'spec.hostNetwork': true }).matches(pod)).toBe(false);
});

test('a value reaches the server as one value, and what a server would misread is not sent', async () => {
  await using server = await startTestServer();
  const api = (await server.connect()).api(ConfigMaps);
  await server.direct.api(ConfigMaps).create({ metadata: { name: 'a' } });
  expect((await api.list({ fieldSelector: { 'metadata.name': 'a' } })).items).toHaveLength(1);
  expect((await api.list({ fieldSelector: { 'metadata.name': 'a,metadata.name!=b&x' } })).items).toEqual([]);
  expect(server.requests().at(-1)?.query.fieldSelector).toBe('metadata.name=a\\,metadata.name!\\=b&x');

  await expect(api.list({ labelSelector: parseLabelSelector(null) })).rejects.toEqual(invalid('null matches nothing'));
  await expect(api.list({ fieldSelector: { 'metadata.name': '\ud800' } })).rejects.toEqual(invalid('surrogate'));
  expect(server.requests()).toHaveLength(2);
});
