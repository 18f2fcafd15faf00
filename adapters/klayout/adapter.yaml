name: klayout
summary: KLayout, for design-rule checks and pictures of a layout
binary: klayout
args: [-b, -r, "{serve}"]
language: python
script: klayout_adapter.py
version: {args: [-v], pattern: 'KLayout (\d\S*)'}
reusable: true
tested: real
methods:
  api_run_drc:
    summary: Check a layout against the PDK's rules, and draw it with the violations marked
    details: The rules are the PDK's `klayout` deck or, without one, the width and space of its `layers`.
    effect: files
    long: true
    params:
      <<: &layout
        layout: {type: string, required: true, file: read, description: GDSII or OASIS}
        top: {type: string, description: Needed if the file has several top cells}
        pdk: {type: string, default: osu018}
        picture: {type: string, default: layout.png, file: write}
        marks:
          type: array
          maxItems: 1000
          description: More violations to mark, such as those of magic's api_run_drc
          items: {type: object, additionalProperties: true, properties: {place: &box {type: array, items: {type: number}, minItems: 4, maxItems: 4}}}
      report: {type: string, default: drc.lyrdb, file: write}
      max_violations: {type: integer, default: 20, minimum: 0, maximum: 1000}
    returns:
      kind: {type: string}
      verdict: {type: string, enum: [pass, fail, unknown]}
      clean: {type: boolean}
      total_errors: {type: integer}
      rules: {type: integer, description: How many were checked}
      top: {type: string}
      layout: {type: string}
      report: {type: string}
      picture: {type: string}
      elapsed_s: {type: number}
  api_run_lvs:
    summary: Compare a layout with a transistor netlist, by the PDK's `klayout_lvs` deck
    effect: files
    long: true
    params:
      layout: {type: string, required: true, file: read, description: GDSII or OASIS}
      source: {type: string, required: true, file: read, description: "SPICE or CDL, with the cells' own circuits"}
      top: {type: string, description: Needed if the file has several top cells}
      pdk: {type: string, required: true}
      report: {type: string, default: lvs.lvsdb, file: write}
      max_violations: {type: integer, default: 20, minimum: 0, maximum: 1000}
    returns:
      kind: {type: string}
      verdict: {type: string, enum: [pass, fail, unknown]}
      reason: {type: string}
      violations: {type: array, items: {type: object}, description: The circuits that do not match}
      violations_total: {type: integer}
      top: {type: string}
      report: {type: string}
  api_draw_layout:
    summary: Draw a layout, or a window of it
    effect: files
    long: true
    params:
      <<: *layout
      window: {<<: *box, description: "x1, y1, x2, y2 in um"}
    returns:
      top: {type: string}
      picture: {type: string}
