name: Publish the site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      # ./dev installs Trunk and Binaryen with micromamba.
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: rustup default 1.100 && ./dev package
      - uses: actions/upload-pages-artifact@v3
        with:
          path: packages/site
      - id: deployment
        uses: actions/deploy-pages@v4
