/** @type {import('next').NextConfig} */
export default {
  agentRules: false,
  typescript: { ignoreBuildErrors: true },
};
