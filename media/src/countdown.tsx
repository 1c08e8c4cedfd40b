import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** To the next try of a request, or of a workflow's step. */
export function Countdown({ until }: { until: string }): VNode {
  const [, setTicks] = useState(0);
  const seconds = Math.ceil((Date.parse(until) - Date.now()) / 1000);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return <span role="timer">{seconds > 0 ? `Next try in ${seconds} s.` : 'Trying again…'}</span>;
}
