import type { Session } from './session.ts'

/** The parent-subagent hierarchy of the sessions in the home, or of those in the trash. A fork is a separate family. */
export class SessionTree {
  readonly sessions: Session[]
  readonly #byId = new Map<string, Session>()
  readonly #parents = new Map<Session, Session>()
  readonly #children = new Map<Session, Session[]>()
  readonly #detached = new Map<string | null, Session[]>()

  /** Mutates `sessions`: sets `orphan`, the fields inherited from a parent, and the totals over subagents. */
  constructor(sessions: Session[]) {
    this.sessions = sessions
    for (const session of sessions) this.#byId.set(session.id, session)
    const subagents = sessions
      .filter(({ kind }) => kind === 'subagent')
      .sort((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0))
    for (const session of subagents) {
      const parent = this.get(session.parentId)
      // A cycle of `parentId` references would otherwise produce a family with no root.
      session.orphan = !parent || this.getRoot(parent) === session
      if (!parent && !this.#detached.get(session.parentId)?.push(session))
        this.#detached.set(session.parentId, [session])
      if (!parent || session.orphan) continue
      this.#parents.set(session, parent)
      if (!this.#children.get(parent)?.push(session)) this.#children.set(parent, [session])
    }
    for (const root of this.#children.keys())
      if (!this.#parents.has(root)) this.#propagateFamilyFields(this.getFamily(root))
  }

  get(id: string | null): Session | undefined {
    return id === null ? undefined : this.#byId.get(id)
  }

  getParent(session: Session): Session | undefined {
    return this.#parents.get(session)
  }

  getChildren(session: Session): Session[] {
    return this.#children.get(session) ?? []
  }

  /** Returns the subagents in this tree whose parent, `parentId`, is not in it. */
  getDetachedSubagents(parentId: string): Session[] {
    return this.#detached.get(parentId) ?? []
  }

  getRoot(session: Session): Session {
    let root = session
    for (let ancestor = this.getParent(root); ancestor; ancestor = this.getParent(ancestor)) root = ancestor
    return root
  }

  hasAncestor(session: Session, predicate: (ancestor: Session) => boolean): boolean {
    for (let ancestor = this.getParent(session); ancestor; ancestor = this.getParent(ancestor))
      if (predicate(ancestor)) return true
    return false
  }

  /** Returns `session` and its subagents at any depth, in breadth-first order. */
  getFamily(session: Session): Session[] {
    const family = [session]
    for (const member of family) for (const child of this.getChildren(member)) family.push(child)
    return family
  }

  #propagateFamilyFields(family: Session[]): void {
    for (const member of family) {
      const parent = this.getParent(member)
      if (!parent) continue
      member.project = parent.project
      member.deleteAfter = member.setAside ? null : parent.deleteAfter
      if (parent.archived && !member.archived) Object.assign(member, { archived: true, archivedAt: parent.archivedAt })
    }
    for (const member of family.toReversed()) {
      const parent = this.getParent(member)
      if (!parent) continue
      parent.subagents += member.subagents + 1
      parent.familyBytes += member.familyBytes
    }
  }
}
