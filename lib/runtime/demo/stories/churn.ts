import type { Story } from "../story";

export const SUSPENDED = { tenant: "snake-oil-wholesale", daysAgo: 8.3 };
const LEFT_DAYS_AGO: Record<string, number> = {
  "dodo-airlines": 23,
  "square-wheel-cycles": 52,
  "chocolate-teapots": 33,
};

/** Three tenants stop calling, and one is suspended. */
export const churn: Story = {
  events: (stage) => [
    {
      daysAgo: SUSPENDED.daysAgo,
      happen: () => stage.putTenant(SUSPENDED.tenant, { suspended: true }),
    },
  ],
  reshape: ({ tenant }, daysAgo) => (daysAgo < (LEFT_DAYS_AGO[tenant] ?? -Infinity) ? false : undefined),
};
