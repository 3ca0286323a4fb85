# A simulated table with a column of every type.
columns:
  - {name: latitude, type: number, min: 40.4, max: 41.0, decimals: 5}
  - {name: age, type: integer, min: 0, max: 110, nullable: true}
  - {name: plan, type: category, values: [basic, plus], other: other}
  - {name: joined, type: date, min: 2020-01-01, max: 2026-12-31, format: DD/MM/YYYY}
  - {name: seen, type: datetime, min: "2026-01-01 00:00:00", max: "2026-12-31 23:59:59"}
