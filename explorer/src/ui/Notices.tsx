import type { UseQueryResult } from "@tanstack/react-query";
import { type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, locked } from "../api/client";
import type { Paged } from "../model/lineage";
import { fullName, keyOf } from "../model/names";
import { focusOn } from "../model/view";
import { ViewLink } from "./Links";
import { Worded } from "./Worded";

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon />
      <h3>{title}</h3>
      <p>{children}</p>
    </div>
  );
}

export function Caution({ children }: { children: ReactNode }) {
  return (
    <div className="caution" role="alert">
      <TriangleAlert />
      <div>{children}</div>
    </div>
  );
}

export const Warnings = ({ of }: { of: string[] }) =>
  of.map((warning) => (
    <Caution key={warning}>
      <Worded text={warning} />
    </Caution>
  ));

export function Failure({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <Caution>
      <Worded text={error.message} />
      {error instanceof ApiError &&
        error.candidates.map((ref) => (
          <ViewLink key={keyOf(ref)} className="candidate" change={focusOn(ref)}>
            {fullName(ref)} <small>{ref.namespace}</small>
          </ViewLink>
        ))}
      {error instanceof ApiError && error.status === 403 && (
        <button type="button" className="link candidate" onClick={() => locked.set("missing")}>
          Use another token
        </button>
      )}
    </Caution>
  );
}

/** An answer once it is there, and its error if it fails. It says so where the server cut the answer short. */
export function Answer<T>({ to, children }: { to: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (to.error) return <Failure error={to.error} />;
  if (to.data === undefined) return <div className="skeleton" role="status" aria-label="Loading" />;
  const cut = (to.data as Partial<Paged>).page?.next_offset;
  return (
    <>
      {cut && (
        <Caution>This answer is cut at {cut} items in each list. The command line gives all of it.</Caution>
      )}
      {children(to.data)}
    </>
  );
}
