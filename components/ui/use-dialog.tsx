import { type ComponentProps, type ComponentType, type ReactNode, useState } from "react";

type Opener = <Props extends { onClose: () => void }>(
  Dialog: ComponentType<Props>,
  props: NoInfer<Omit<Props, "onClose">>,
) => () => void;

/** The dialog that is open, and a maker of handlers that open one. It keeps its props, whatever is refreshed behind it. */
export function useDialog(): [ReactNode, Opener] {
  const [dialog, setDialog] = useState<ReactNode>();
  const onClose = (): void => setDialog(undefined);
  return [
    dialog,
    (Dialog, props) => () =>
      setDialog(<Dialog {...({ ...props, onClose } as ComponentProps<typeof Dialog>)} />),
  ];
}
