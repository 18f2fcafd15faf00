# The libraries of every corner, on an instance of opensta.
takes:
  as: timer
  library: $(as)_library
  libs: "null" # an expression for Liberty files in place of the kit's
params:
  pdk: {type: string, default: osu018}
  corners: {type: array, items: {type: string}, minItems: 1, description: Time only these corners of the kit}
  macro_libs: {type: array, items: {type: string}, file: read, description: "Liberty files of memories and other macros, for all corners"}

stage:
  - name: $(library)
    for_each: $(libs) or corners or pdk
    kit:
      - {when: not $(libs), pdk: "${pdk}", needs: [libraries], corners: "${corners}"}
      - {when: $(libs) or macro_libs, libs: "${$(libs) or macro_libs}"}
    call: api_read_liberty
    choose:
      - {when: $(libs), args: {path: "${item}"}}
      - {args: {pdk: "${pdk}", corner: "${corners and item}", all_corners: "${not corners}"}}
  - name: $(as)_macros
    for_each: macro_libs
    judge: false
    call: api_read_liberty
    args: {path: "${item}", every_corner: true}
