// The months in which clocks change, hour by hour on their Sundays.
for (const [month, day] of [[2, 8], [2, 29], [3, 4], [3, 5], [8, 6], [9, 4], [9, 25], [10, 1]]) {
  for (let hour = -6; hour < 24; hour++) {
    const text = new Date(Date.UTC(2026, month, day, hour, 15)).toISOString().slice(0, -1);
    record(["constructor", text], () => new Date(2026, month, day, hour, 15));
    record(["text", text], () => [new Date(text), Date.parse(text.replace("T", " ")), new Date(`${text}Z`), new Date(`${text}+02:00`), new Date(text.slice(0, 10))]);
    record(["setters", text], () => {
      const date = new Date(`${text}Z`);
      return [date.setDate(date.getDate() + 1), date.setDate(date.getDate() - 1), date.setHours(0, 0, 0, 0), date.setMonth(month + 6), date.setMinutes(NaN)];
    });
    record(["getters", text], () => {
      const date = new Date(`${text}Z`);
      return [date.getHours(), date.getDay(), date.getTimezoneOffset(), date.toDateString(), date.toLocaleString("en-GB", { timeZoneName: "short" })];
    });
  }
}
record("kinds", () => {
  class Later extends Date {}
  const date = new Date(5);
  return [typeof Date(), date instanceof Date, date.constructor === Date, new Later(2026, 0) instanceof Later, new Date(date), structuredClone(date),
    new Date(NaN).setFullYear(2026), Date.name, Intl.DateTimeFormat().resolvedOptions().timeZone];
});
