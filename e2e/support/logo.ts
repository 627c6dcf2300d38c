/** A PNG of one teal pixel. */
export const LOGO = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGMQWjoFAAIYAUxrkg2MAAAAAElFTkSuQmCC",
  "base64",
);
