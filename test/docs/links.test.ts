import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, shippedFiles } from '../package/checkout.js';
import { allPages, readPage, type Page } from './page.js';

/** Links to other sites are left alone, since tests stay on this machine. */
function brokenLinks(page: Page): string[] {
  const leadsSomewhere = (link: string): boolean => {
    const [file = '', anchor] = link.split('#').map(decodeURIComponent);
    const path = file ? join(dirname(page.path), file) : page.path;
    if (path.startsWith('..') || (file && !existsSync(join(ROOT, path)))) return false;
    return !anchor || !path.endsWith('.md') || (file ? readPage(path) : page).anchors.includes(anchor);
  };
  return page.links
    .filter(({ text }) => !/^(https?|mailto):/.test(text) && !leadsSomewhere(text))
    .map(({ line, text }) => `${page.path}:${line}: ${text}`);
}

const pages = allPages();

test('every relative link leads to a file, and to a heading if it names one', () => {
  expect(pages.flatMap(({ links }) => links).length).toBeGreaterThan(20);
  expect(pages.flatMap(brokenLinks)).toEqual([]);
});

test('no link in a page that the package ships leads to what the package lacks', () => {
  const shipped = shippedFiles();
  const isShipped = (path: string) => shipped.some((file) => `${file}/`.startsWith(join(path, '/')));
  const linksOut = ({ path, links }: Page) =>
    links
      .filter(({ text }) => !/^((https?|mailto):|#)/.test(text))
      .filter(({ text }) => !isShipped(join(dirname(path), decodeURIComponent(text.replace(/#.*/, '')))))
      .map(({ line, text }) => `${path}:${line}: ${text}`);
  expect(linksOut(readPage('docs/sample.md', '[a](../src) [b](../examples/) [c](errors.md#a)'))).toEqual([
    'docs/sample.md:1: ../src',
  ]);
  expect(pages.filter(({ path }) => isShipped(path)).flatMap(linksOut)).toEqual([]);
});

test("the README's table leads to every page of the manual", () => {
  const linked = readPage('README.md').links.map(({ text }) => join(text.replace(/#.*/, '')));
  const manual = pages.map(({ path }) => path).filter((path) => dirname(path) === 'docs');
  expect(manual.filter((path) => !linked.includes(path))).toEqual([]);
});

test('the check tells broken links from sound ones', () => {
  const source = [
    '# `watch()`, and more',
    '# Twice',
    '# Twice',
    '[a](#watch-and-more) [b](#twice-1) [c](../LICENSE) [d](https://example.com/#x) `[e](code.md)`',
    '',
    '[f](#twice-2) ![g](missing.png) <img src="absent.png">',
    '',
    '| h | i |',
    '|---|---|',
    '| [h](architecture.md#no-such-heading) | [i](../..) |',
  ].join('\n');
  expect(brokenLinks(readPage('docs/sample.md', source))).toEqual([
    'docs/sample.md:6: #twice-2',
    'docs/sample.md:6: missing.png',
    'docs/sample.md:6: absent.png',
    'docs/sample.md:10: architecture.md#no-such-heading',
    'docs/sample.md:10: ../..',
  ]);
});
