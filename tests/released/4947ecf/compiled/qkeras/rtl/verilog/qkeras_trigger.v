// Program e683a2b6a73e7cd26c58331d121edb928f0f132237b612e3ea08745a8816e30f
// A new event may enter on every clock.
// An event's results leave 5 clocks after it entered, with out_valid.
// Fire bit i is score >= threshold i, as given with the event, and is 0 without out_valid.
// The inputs must come from registers on this clock. Reset is synchronous, and clears only the valid flags.
`timescale 1 ns / 1 ps

module qkeras_trigger (
    input clk,
    input reset,
    input in_valid,
    input signed [7:0] feature0,
    input signed [7:0] feature1,
    input signed [7:0] feature2,
    input [23:0] threshold0,
    input [23:0] threshold1,
    input [23:0] threshold2,
    input [23:0] threshold3,
    input [23:0] threshold4,
    output out_valid,
    output [22:0] score,
    output [4:0] fire
);
    // Bit n is set while there is an event that entered n clocks ago.
    reg [5:1] valid = 0;
    wire [5:0] age = {valid, in_valid};
    always @(posedge clk) valid <= reset ? 0 : age[4:0];

    reg [0:0] v15;
    reg [12:0] v17;
    reg [12:0] v33;
    reg [3:0] v34;
    reg [0:0] v48;
    reg [12:0] v50;
    reg [0:0] v63;
    reg [12:0] v65;
    reg [5:0] v74;
    reg [5:0] v75;
    reg [5:0] v77;
    reg [5:0] v78;
    reg [11:0] v83;
    reg [11:0] v91;
    reg [20:0] v93;
    reg [21:0] v94;
    reg [23:0] v96;
    reg [23:0] v97;
    reg [23:0] v98;
    reg [23:0] v99;
    reg [23:0] v101;
    reg [23:0] v102;
    reg [23:0] v103;
    reg [23:0] v104;
    reg [23:0] v106;
    reg [23:0] v107;
    reg [23:0] v108;
    reg [23:0] v109;
    reg [23:0] v111;
    reg [23:0] v112;
    reg [23:0] v113;
    reg [23:0] v114;
    reg [23:0] v116;
    reg [23:0] v117;
    reg [23:0] v118;
    reg [23:0] v119;
    reg [22:0] v131;
    reg [0:0] v132;
    reg [0:0] v133;
    reg [0:0] v134;
    reg [0:0] v135;
    reg [0:0] v136;
    wire [7:0] v0 = feature0;
    wire [7:0] v1 = feature1;
    wire [7:0] v2 = feature2;
    wire [23:0] v3 = threshold0;
    wire [23:0] v4 = threshold1;
    wire [23:0] v5 = threshold2;
    wire [23:0] v6 = threshold3;
    wire [23:0] v7 = threshold4;
    wire [8:0] v8 = ({{1{v1[7]}}, v1} + {{1{v2[7]}}, v2});
    wire [10:0] v9 = {({{3{v0[7]}}, v0[7:2]} + {{1{v2[7]}}, v2}), v0[1:0]};
    wire [10:0] v10 = {({{3{v1[7]}}, v1[7:2]} + {{1{v0[7]}}, v0}), v1[1:0]};
    wire [10:0] v11 = ({{2{v8[8]}}, v8} + v9);
    wire [12:0] v12 = ({v10, 2'h0} - {{2{v11[10]}}, v11});
    wire [0:0] v13 = v12[4:4];
    wire [3:0] v16 = (4'h7 + {3'h0, v15});
    wire [12:0] v18 = (v17 + {9'h0, v16});
    wire [8:0] v19 = v18[12:4];
    wire [0:0] v20 = v19[8:8];
    wire [2:0] v21 = v19[8:6];
    wire [0:0] v22 = |v21;
    wire [5:0] v25 = v20 ? 6'h0 : 6'h3f;
    wire [5:0] v26 = v19[5:0];
    wire [5:0] v27 = v22 ? v25 : v26;
    wire [9:0] v28 = {({{2{v1[7]}}, v1[7:1]} + {{1{v0[7]}}, v0}), v1[0:0]};
    wire [11:0] v29 = {({{1{v9[10]}}, v9[10:1]} - {{1{v28[9]}}, v28}), v9[0:0]};
    wire [12:0] v30 = {v29, 1'h0};
    wire [0:0] v31 = v30[4:4];
    wire [3:0] v32 = (4'h7 + {3'h0, v31});
    wire [12:0] v35 = (v33 + {9'h0, v34});
    wire [8:0] v36 = v35[12:4];
    wire [0:0] v37 = v36[8:8];
    wire [2:0] v38 = v36[8:6];
    wire [0:0] v39 = |v38;
    wire [5:0] v40 = v37 ? 6'h0 : 6'h3f;
    wire [5:0] v41 = v36[5:0];
    wire [5:0] v42 = v39 ? v40 : v41;
    wire [10:0] v43 = ({{1{v0[7]}}, v0, 2'h0} - {{3{v1[7]}}, v1});
    wire [9:0] v44 = {({{2{v1[7]}}, v1[7:1]} - {{1{v2[7]}}, v2}), v1[0:0]};
    wire [11:0] v45 = ({{1{v9[10]}}, v9} + {{1{v43[10]}}, v43});
    wire [12:0] v46 = {({{1{v45[11]}}, v45[11:3]} + v44), v45[2:0]};
    wire [0:0] v47 = v46[4:4];
    wire [3:0] v49 = (4'h7 + {3'h0, v48});
    wire [12:0] v51 = (v50 + {9'h0, v49});
    wire [8:0] v52 = v51[12:4];
    wire [0:0] v53 = v52[8:8];
    wire [2:0] v54 = v52[8:6];
    wire [0:0] v55 = |v54;
    wire [5:0] v56 = v53 ? 6'h0 : 6'h3f;
    wire [5:0] v57 = v52[5:0];
    wire [5:0] v58 = v55 ? v56 : v57;
    wire [11:0] v59 = ({{1{v0[7]}}, v0, 3'h0} - {{4{v0[7]}}, v0});
    wire [11:0] v60 = (v59 - {{3{v8[8]}}, v8});
    wire [12:0] v61 = {({{1{v60[11]}}, v60[11:3]} - {{1{v8[8]}}, v8}), v60[2:0]};
    wire [0:0] v62 = v61[4:4];
    wire [3:0] v64 = (4'h7 + {3'h0, v63});
    wire [12:0] v66 = (v65 + {9'h0, v64});
    wire [8:0] v67 = v66[12:4];
    wire [0:0] v68 = v67[8:8];
    wire [2:0] v69 = v67[8:6];
    wire [0:0] v70 = |v69;
    wire [5:0] v71 = v68 ? 6'h0 : 6'h3f;
    wire [5:0] v72 = v67[5:0];
    wire [5:0] v73 = v70 ? v71 : v72;
    wire [8:0] v76 = {({3'h0, v74[5:2]} - {1'h0, v75}), v74[1:0]};
    wire [10:0] v79 = {({5'h0, v77[5:4]} + {1'h0, v78}), v77[3:0]};
    wire [8:0] v80 = {({3'h0, v74[5:2]} + {1'h0, v77}), v74[1:0]};
    wire [11:0] v81 = {({{3{v76[8]}}, v76[8:2]} + {1'h0, v80}), v76[1:0]};
    wire [11:0] v82 = (v81 - {1'h0, v79});
    wire [20:0] v84 = $signed(v83) * $signed(v83);
    wire [9:0] v85 = {({4'h0, v74[5:3]} + {1'h0, v78}), v74[2:0]};
    wire [7:0] v86 = {({2'h0, v77[5:1]} + {1'h0, v75}), v77[0:0]};
    wire [7:0] v87 = {({2'h0, v77[5:1]} + {1'h0, v74}), v77[0:0]};
    wire [9:0] v88 = {(v85[9:1] + {1'h0, v86}), v85[0:0]};
    wire [10:0] v89 = ({2'h0, v87, 1'h0} - {{2{v76[8]}}, v76});
    wire [11:0] v90 = ({v89[9:0], 2'h0} - {2'h0, v88});
    wire [21:0] v92 = $signed(v91) * $signed(v91);
    wire [22:0] v95 = ({2'h0, v93} + {1'h0, v94});
    wire [24:0] v100 = ({2'h0, v95} - {1'h0, v99});
    wire [24:0] v105 = ({2'h0, v95} - {1'h0, v104});
    wire [24:0] v110 = ({2'h0, v95} - {1'h0, v109});
    wire [24:0] v115 = ({2'h0, v95} - {1'h0, v114});
    wire [24:0] v120 = ({2'h0, v95} - {1'h0, v119});
    wire [0:0] v121 = v100[24:24];
    wire [0:0] v122 = ~v121;
    wire [0:0] v123 = v105[24:24];
    wire [0:0] v124 = ~v123;
    wire [0:0] v125 = v110[24:24];
    wire [0:0] v126 = ~v125;
    wire [0:0] v127 = v115[24:24];
    wire [0:0] v128 = ~v127;
    wire [0:0] v129 = v120[24:24];
    wire [0:0] v130 = ~v129;

    always @(posedge clk) v15 <= v13;
    always @(posedge clk) v17 <= v12;
    always @(posedge clk) v33 <= v30;
    always @(posedge clk) v34 <= v32;
    always @(posedge clk) v48 <= v47;
    always @(posedge clk) v50 <= v46;
    always @(posedge clk) v63 <= v62;
    always @(posedge clk) v65 <= v61;
    always @(posedge clk) v74 <= v58;
    always @(posedge clk) v75 <= v73;
    always @(posedge clk) v77 <= v27;
    always @(posedge clk) v78 <= v42;
    always @(posedge clk) v83 <= v82;
    always @(posedge clk) v91 <= v90;
    always @(posedge clk) v93 <= v84;
    always @(posedge clk) v94 <= v92;
    always @(posedge clk) v96 <= v3;
    always @(posedge clk) v97 <= v96;
    always @(posedge clk) v98 <= v97;
    always @(posedge clk) v99 <= v98;
    always @(posedge clk) v101 <= v4;
    always @(posedge clk) v102 <= v101;
    always @(posedge clk) v103 <= v102;
    always @(posedge clk) v104 <= v103;
    always @(posedge clk) v106 <= v5;
    always @(posedge clk) v107 <= v106;
    always @(posedge clk) v108 <= v107;
    always @(posedge clk) v109 <= v108;
    always @(posedge clk) v111 <= v6;
    always @(posedge clk) v112 <= v111;
    always @(posedge clk) v113 <= v112;
    always @(posedge clk) v114 <= v113;
    always @(posedge clk) v116 <= v7;
    always @(posedge clk) v117 <= v116;
    always @(posedge clk) v118 <= v117;
    always @(posedge clk) v119 <= v118;
    always @(posedge clk) v131 <= v95;
    always @(posedge clk) v132 <= v122;
    always @(posedge clk) v133 <= v124;
    always @(posedge clk) v134 <= v126;
    always @(posedge clk) v135 <= v128;
    always @(posedge clk) v136 <= v130;

    assign out_valid = valid[5];
    assign score = v131;
    assign fire[0] = out_valid & v132;
    assign fire[1] = out_valid & v133;
    assign fire[2] = out_valid & v134;
    assign fire[3] = out_valid & v135;
    assign fire[4] = out_valid & v136;
endmodule
