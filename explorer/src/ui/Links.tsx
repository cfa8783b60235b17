import type { ComponentProps, MouseEvent } from "react";
import { go, useView } from "../model/location";
import { fullName, type Ref, shortName, splitName } from "../model/names";
import { focusOn, formatView, type View } from "../model/view";

/** A real link to a changed view, so that it can be copied or opened in a new tab. */
export function ViewLink({ change, ...rest }: { change: View } & ComponentProps<"a">) {
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    go(change);
  };
  return <a href={formatView({ ...useView(), ...change })} onClick={follow} {...rest} />;
}

export const traceOf = (ref: Ref): View => ({ ...focusOn(ref), view: undefined });

/** A name that leads to its trace, or with `here` puts it in focus in this view. */
export function RefLink({ to, here }: { to: Ref; here?: boolean }) {
  const { leaf } = splitName(to.dataset);
  return (
    <ViewLink className="ref" change={here ? focusOn(to) : traceOf(to)} title={fullName(to)}>
      {to.column ? <span>{leaf}.</span> : leaf}
      <wbr />
      {shortName(to).slice(leaf.length + 1)}
    </ViewLink>
  );
}
