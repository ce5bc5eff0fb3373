/** What a {@link DelayHeap} keeps in each of its members. */
interface Timed {
  dueAt: number;
  position: number;
}

/** A binary heap by due time. Members know their position, so any of them can leave without a search. */
export class DelayHeap<T extends Timed> {
  readonly #heap: T[] = [];

  /** The member that is due first. */
  get first(): T | undefined {
    return this.#heap[0];
  }

  push(member: T): void {
    this.#settle(member, this.#heap.length);
  }

  remove(member: T): void {
    const last = this.#heap.pop();
    if (last && last !== member) this.#settle(last, member.position);
  }

  /** Puts `member` into the gap at `position`, after moving the gap up or down to where it belongs. */
  #settle(member: T, position: number): void {
    const heap = this.#heap;
    for (;;) {
      const [parent, left, right] = [
        position > 0 && heap[(position - 1) >> 1],
        heap[2 * position + 1],
        heap[2 * position + 2],
      ];
      const child = left && right && right.dueAt < left.dueAt ? right : left;
      const displaced = parent && parent.dueAt > member.dueAt ? parent : child && child.dueAt < member.dueAt && child;
      if (!displaced) break;
      const gap = displaced.position;
      heap[(displaced.position = position)] = displaced;
      position = gap;
    }
    heap[(member.position = position)] = member;
  }
}
