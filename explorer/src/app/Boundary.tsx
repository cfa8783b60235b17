import { Component, type ReactNode } from "react";
import { Caution } from "../ui/Notices";

/** Keeps a fault in one view from blanking the page. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  render() {
    const { error } = this.state;
    return error ? <Caution>This view could not be shown: {error.message}</Caution> : this.props.children;
  }
}
