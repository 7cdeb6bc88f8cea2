# Python comes from conda-forge and the rest from pip: conda-forge's OpenCV has no face cascade.
name: lmkbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - --prefer-binary
      - --editable .[book]
