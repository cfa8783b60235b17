import { cache } from "../api/cache";
import { unlock } from "../api/client";
import { Caution } from "../ui/Notices";
import logo from "./logo.svg";

export function TokenGate({ wrong }: { wrong: boolean }) {
  const submit = (form: FormData) => {
    cache.clear();
    unlock(String(form.get("token")).trim());
  };
  return (
    <form className="gate" action={submit}>
      <img src={logo} alt="" width="40" />
      <h1>This server needs a token</h1>
      <p className="muted">Whoever runs it can give you one. It is kept until you close this tab.</p>
      {wrong && <Caution>That token was not accepted.</Caution>}
      <input
        name="token"
        type="password"
        aria-label="Token"
        required
        pattern="[ -~]+"
        ref={(input) => input?.focus()}
      />
      <button type="submit" className="button primary">
        Open
      </button>
    </form>
  );
}
