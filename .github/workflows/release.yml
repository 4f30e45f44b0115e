name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux that Anki runs on, so that the program needs no newer glibc.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install what the tests of Anki's window need
        if: matrix.os == 'ubuntu-22.04'
        run: |
          sudo apt-get update
          grep -v -e '^#' -e '^chromium' .ci/debian-packages.txt | xargs sudo apt-get install -y
      - name: Test
        run: cargo xtask test
        env:
          # Tests whose system packages this runner lacks may skip.
          CI: ""
      - run: cargo xtask dist
      - name: Keep this platform's add-on apart until they are merged
        run: mv dist/cardwright.ankiaddon "dist/${{ matrix.os }}.ankiaddon"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  older-anki:
    strategy:
      fail-fast: false
      matrix:
        anki: ["25.9.2", "25.2.7"]
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: |
          sudo apt-get update
          grep -v -e '^#' -e '^chromium' .ci/debian-packages.txt | xargs sudo apt-get install -y
          sed -i -E 's/^(anki|aqt)==.*/\1==${{ matrix.anki }}/' tests/requirements.txt
          pip install -r tests/requirements.txt
      - run: cargo build --locked
      - run: pytest tests/engine tests/window

  release:
    needs: [build, older-anki]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Make one add-on that holds every platform's program
        run: |
          for addon in dist/*.ankiaddon; do unzip -q -o "$addon" -d addon; done
          rm dist/*.ankiaddon
          cd addon
          zip -q -r ../dist/cardwright.ankiaddon .
      - uses: actions/upload-artifact@v4
        with:
          name: all
          path: dist
      - name: Draft the release
        if: github.ref_type == 'tag'
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
