/** A message of the server, in which code stands between backticks. */
export const Worded = ({ text }: { text: string }) =>
  text.split(/`([^`\n]+)`/).map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece));
