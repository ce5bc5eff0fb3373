import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { projectFiles, ROOT } from '../package/checkout.js';

/** A piece of a page, and the line on which it starts. */
export interface Excerpt {
  readonly line: number;
  readonly text: string;
}

/** What is checked of a Markdown page. */
export interface Page {
  /** From the root of the checkout. */
  readonly path: string;
  readonly typeScript: Excerpt[];
  /** The targets of its links and images. */
  readonly links: Excerpt[];
  readonly anchors: string[];
}

const markdown = new MarkdownIt({ html: true });

/** Every page of the project. */
export function allPages(): Page[] {
  return projectFiles().flatMap((path) => (path.endsWith('.md') ? [readPage(path)] : []));
}

/** Parses the page at `path`, or `source` in its place. */
export function readPage(path: string, source = readFileSync(join(ROOT, path), 'utf8')): Page {
  const page: Page = { path, typeScript: [], links: [], anchors: [] };
  const tokens = markdown.parse(source, {});
  let line = 1;
  for (const [index, token] of tokens.entries()) {
    // A table's cells have no line of their own, so they take their row's.
    if (token.map) line = token.map[0] + 1;
    const children = token.children ?? [];
    if (token.type === 'fence' && /^(ts|typescript)\b/.test(token.info.trim())) {
      page.typeScript.push({ line: line + 1, text: token.content });
    }
    if (tokens[index - 1]?.type === 'heading_open') {
      const words = children.filter(({ type }) => type === 'text' || type === 'code_inline');
      page.anchors.push(anchorOf(words.map(({ content }) => content).join(''), page.anchors));
    }
    for (const part of [token, ...children]) {
      const target = part.attrGet('href') ?? part.attrGet('src');
      if (target !== null) page.links.push({ line, text: target });
      if (!part.type.startsWith('html_')) continue;
      for (const [, text = ''] of part.content.matchAll(/\b(?:href|src)="([^"]*)"/g)) page.links.push({ line, text });
    }
  }
  return page;
}

/** A heading's anchor on GitHub, which numbers those that repeat. */
function anchorOf(heading: string, taken: readonly string[]): string {
  const slug = heading
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-');
  let anchor = slug;
  for (let count = 1; taken.includes(anchor); count++) anchor = `${slug}-${count}`;
  return anchor;
}
