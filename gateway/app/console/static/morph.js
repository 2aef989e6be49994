/** Makes `node` equal to `next` in place. What stays keeps its scroll position, its focus and its selection. */
export function morph(node, next) {
  if (node.isEqualNode(next)) return;
  if (node.nodeName !== next.nodeName) return node.replaceWith(next);
  if (node instanceof Text) {
    const same = next.data.startsWith(node.data) ? node.length : 0;
    return node.replaceData(same, node.length - same, next.data.slice(same));
  }
  for (const name of node.getAttributeNames()) if (!next.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes) node.setAttribute(name, value);
  const [children, following] = [[...node.childNodes], [...next.childNodes]];
  following.forEach((child, index) => (children[index] ? morph(children[index], child) : node.append(child)));
  for (const child of children.slice(following.length)) child.remove();
}
