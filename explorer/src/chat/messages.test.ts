import { expect, test } from "vitest";
import { jsonLines, type Part, withPart } from "./messages";

test("a stream that is cut at every byte gives whole lines", async () => {
  const bytes = new TextEncoder().encode('{"text":"größe\\n"}\n\n{"text":"→"}');
  const stream = new ReadableStream({
    start(controller) {
      for (const byte of bytes) controller.enqueue(Uint8Array.of(byte));
      controller.close();
    },
  });
  const found = [];
  for await (const line of jsonLines(new Response(stream))) found.push(line);
  expect(found).toEqual([{ text: "größe\n" }, { text: "→" }]);
});

test("streamed text runs on, and progress gives way", () => {
  const parts: Part[] = [
    { type: "progress", text: "Looking" },
    { type: "text", text: "It " },
    { type: "text", text: "is." },
  ];
  expect(parts.reduce(withPart, [])).toEqual([{ type: "text", text: "It is." }]);
});
