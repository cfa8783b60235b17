import { Check, Copy } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { IconButton } from "./IconButton";

const KEYWORDS =
  "select|from|where|with|as|on|and|or|not|in|is|null|case|when|then|else|end|join|left|right|inner|full|cross|using" +
  "|group|order|by|having|qualify|over|partition|union|all|distinct|insert|into|create|table|view|update|set|merge";
const TOKENS = new RegExp(`(--.*)|('[^'\\n]*')|\\b(${KEYWORDS})\\b|\\b(\\d+(?:\\.\\d+)?)\\b`, "gi");
/** The text, then each group of TOKENS, as `split` interleaves them. */
const CLASSES = ["", "comment", "string", "keyword", "number"];

function Tinted({ code }: { code: string }) {
  return code.split(TOKENS).map((text, index) => {
    const kind = CLASSES[index % CLASSES.length];
    return text && kind ? (
      <span key={index} className={kind}>
        {text}
      </span>
    ) : (
      text
    );
  });
}

export function Snippet({ code, sign }: { code: string; sign?: "+" | "-" }) {
  return (
    <pre className="code" data-sign={sign}>
      <Tinted code={code} />
    </pre>
  );
}

/** Whole code, scrolled to the first of the `lit` lines. It is numbered only if its `first` line's number is known. */
export function Listing({
  code,
  first,
  lit,
}: {
  code: string;
  first: number | null;
  lit: (number | null)[];
}) {
  const box = useRef<HTMLPreElement>(null);
  useEffect(() => {
    box.current?.scrollTo({ top: (box.current.querySelector("mark")?.offsetTop ?? 0) - 60 });
  }, []);
  return (
    <pre className="code listing" ref={box}>
      {code
        .trimEnd()
        .split(/\r?\n/)
        .map((line, index) => {
          const number = first === null ? undefined : first + index;
          const Line = number !== undefined && lit.includes(number) ? "mark" : "span";
          return (
            <Line key={index} className="line" data-number={number}>
              <Tinted code={line} />
            </Line>
          );
        })}
    </pre>
  );
}

export function Patch({ patch }: { patch: string }) {
  return (
    <pre className="code listing">
      {patch
        .trimEnd()
        .split("\n")
        .slice(2)
        .map((line, index) => (
          <span key={index} className="line" data-edit={line[0]}>
            {line}
          </span>
        ))}
    </pre>
  );
}

export function Copyable({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState("");
  return (
    <div className="copyable">
      <small>{label}</small>
      <pre className="code">{text}</pre>
      {/* Browsers give the clipboard only to HTTPS and loopback pages. */}
      {navigator.clipboard && (
        <IconButton
          icon={copied === text ? Check : Copy}
          label={`Copy the ${label}`}
          onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}
        />
      )}
    </div>
  );
}
