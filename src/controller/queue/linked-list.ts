/** What a {@link LinkedList} keeps in each of its members. */
interface Linked<T> {
  ahead: T | undefined;
  behind: T | undefined;
}

/** A first-in, first-out list that a member can also leave from the middle, in constant time. */
export class LinkedList<T extends Linked<T>> {
  #last: T | undefined;
  first: T | undefined;
  size = 0;

  push(member: T): void {
    member.ahead = this.#last;
    if (this.#last) this.#last.behind = member;
    else this.first = member;
    this.#last = member;
    this.size++;
  }

  remove(member: T): void {
    const { ahead, behind } = member;
    if (ahead) ahead.behind = behind;
    else this.first = behind;
    if (behind) behind.ahead = ahead;
    else this.#last = ahead;
    member.ahead = member.behind = undefined;
    this.size--;
  }
}
