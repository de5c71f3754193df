export interface TreeNode {
  id: string;
  parent: string | undefined;
  time: string | null;
}

/**
 * Orders the nodes of a branching conversation, each after its parent, and marks those on the way from `leaf`
 * to the root. Without a `leaf` that exists, the newest one is taken. Only parent links are trusted.
 */
export function walkTree<T extends TreeNode>(
  nodes: T[],
  leaf: string | undefined,
): { node: T; active: boolean }[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const parentOf = (node: T): T | undefined =>
    node.parent === undefined ? undefined : byId.get(node.parent);
  const children = new Map<T | undefined, T[]>();
  for (const node of nodes) {
    const siblings = children.get(parentOf(node));
    if (siblings) siblings.push(node);
    else children.set(parentOf(node), [node]);
  }

  const descend = (roots: T[]): T[] => {
    const ordered = new Set<T>();
    const stack = roots.toReversed();
    for (let node = stack.pop(); node; node = stack.pop()) {
      if (ordered.has(node)) continue;
      ordered.add(node);
      const below = (children.get(node) ?? []).toSorted(
        (a, b) => Date.parse(a.time ?? '') - Date.parse(b.time ?? ''),
      );
      for (const child of below.reverse()) stack.push(child);
    }
    return [...ordered];
  };
  // Nodes in a cycle have no root above them, so every node is also tried as a root, after the real ones.
  const roots = [...(children.get(undefined) ?? []), ...nodes];

  const newestLeaf = (): T | undefined => {
    const times = new Map<T | undefined, string>();
    let newest: T | undefined;
    for (const node of descend(roots)) {
      const time = node.time ?? times.get(parentOf(node)) ?? '';
      times.set(node, time);
      if (!children.has(node) && time >= (times.get(newest) ?? '')) newest = node;
    }
    return newest ?? nodes.at(-1);
  };

  const active = new Set<T>();
  let node = (leaf === undefined ? undefined : byId.get(leaf)) ?? newestLeaf();
  for (; node && !active.has(node); node = parentOf(node)) active.add(node);
  return descend([...[...active].slice(-1), ...roots]).map((each) => ({
    node: each,
    active: active.has(each),
  }));
}
