export type Off = () => void;

export class Listeners<T> {
  private readonly entries = new Set<{ listener: (value: T) => void }>();

  add(listener: (value: T) => void): Off {
    const entry = { listener };
    this.entries.add(entry);
    return () => void this.entries.delete(entry);
  }

  /** A listener's exception is reported as uncaught, as `EventTarget` does, and disturbs nothing else. */
  emit(value: T): void {
    for (const { listener } of [...this.entries]) {
      try {
        listener(value);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
