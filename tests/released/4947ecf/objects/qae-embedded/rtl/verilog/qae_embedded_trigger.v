// Program 520444cdfc4c3d43c714c55e17dc15fba25c59a3e4f00bb78fbf5d02fea72595
// A new event may enter on every clock.
// An event's results leave 8 clocks after it entered, with out_valid.
// Fire bit i is score >= threshold i, as given with the event, and is 0 without out_valid.
// The inputs must come from registers on this clock. Reset is synchronous, and clears only the valid flags.
`timescale 1 ns / 1 ps

module qae_embedded_trigger (
    input clk,
    input reset,
    input in_valid,
    input [13:0] met_pt,
    input signed [7:0] met_phi,
    input [13:0] electron1_pt,
    input signed [7:0] electron1_eta,
    input signed [7:0] electron1_phi,
    input [13:0] electron2_pt,
    input signed [7:0] electron2_eta,
    input signed [7:0] electron2_phi,
    input [13:0] electron3_pt,
    input signed [7:0] electron3_eta,
    input signed [7:0] electron3_phi,
    input [13:0] electron4_pt,
    input signed [7:0] electron4_eta,
    input signed [7:0] electron4_phi,
    input [13:0] muon1_pt,
    input signed [7:0] muon1_eta,
    input signed [7:0] muon1_phi,
    input [13:0] muon2_pt,
    input signed [7:0] muon2_eta,
    input signed [7:0] muon2_phi,
    input [13:0] muon3_pt,
    input signed [7:0] muon3_eta,
    input signed [7:0] muon3_phi,
    input [13:0] muon4_pt,
    input signed [7:0] muon4_eta,
    input signed [7:0] muon4_phi,
    input [13:0] jet1_pt,
    input signed [7:0] jet1_eta,
    input signed [7:0] jet1_phi,
    input [13:0] jet2_pt,
    input signed [7:0] jet2_eta,
    input signed [7:0] jet2_phi,
    input [13:0] jet3_pt,
    input signed [7:0] jet3_eta,
    input signed [7:0] jet3_phi,
    input [13:0] jet4_pt,
    input signed [7:0] jet4_eta,
    input signed [7:0] jet4_phi,
    input [13:0] jet5_pt,
    input signed [7:0] jet5_eta,
    input signed [7:0] jet5_phi,
    input [13:0] jet6_pt,
    input signed [7:0] jet6_eta,
    input signed [7:0] jet6_phi,
    input [13:0] jet7_pt,
    input signed [7:0] jet7_eta,
    input signed [7:0] jet7_phi,
    input [13:0] jet8_pt,
    input signed [7:0] jet8_eta,
    input signed [7:0] jet8_phi,
    input [13:0] jet9_pt,
    input signed [7:0] jet9_eta,
    input signed [7:0] jet9_phi,
    input [13:0] jet10_pt,
    input signed [7:0] jet10_eta,
    input signed [7:0] jet10_phi,
    input [14:0] threshold0,
    input [14:0] threshold1,
    input [14:0] threshold2,
    input [14:0] threshold3,
    output out_valid,
    output [13:0] score,
    output [3:0] fire
);
    // Bit n is set while there is an event that entered n clocks ago.
    reg [8:1] valid = 0;
    wire [8:0] age = {valid, in_valid};
    always @(posedge clk) valid <= reset ? 0 : age[7:0];

    reg [9:0] table3 [0:15];
    initial begin
 table3[0] = 10'h6; table3[1] = 10'h6; table3[2] = 10'h6; table3[3] = 10'h6; table3[4] = 10'h4; table3[5] = 10'h2;
 table3[6] = 10'h0; table3[7] = 10'h0; table3[8] = 10'h3; table3[9] = 10'h6; table3[10] = 10'h6; table3[11] = 10'h8a;
 table3[12] = 10'h3ff; table3[13] = 10'h3ff; table3[14] = 10'h3ff;
    end

    reg [9:0] table4 [0:15];
    initial begin
 table4[0] = 10'h0; table4[1] = 10'h1f; table4[2] = 10'h1f; table4[3] = 10'h1f; table4[4] = 10'h1f; table4[5] = 10'h1f;
 table4[6] = 10'h19; table4[7] = 10'h19; table4[8] = 10'h1e; table4[9] = 10'h1f; table4[10] = 10'h6c; table4[11] = 10'h1e1;
 table4[12] = 10'h3ff; table4[13] = 10'h3ff; table4[14] = 10'h3ff;
    end

    reg [9:0] table5 [0:15];
    initial begin
 table5[0] = 10'h0; table5[1] = 10'h1b; table5[2] = 10'h1b; table5[3] = 10'h1b; table5[4] = 10'h16; table5[5] = 10'h16;
 table5[6] = 10'h15; table5[7] = 10'h15; table5[8] = 10'h1b; table5[9] = 10'h1b; table5[10] = 10'h68; table5[11] = 10'h1dd;
 table5[12] = 10'h3ff; table5[13] = 10'h3ff; table5[14] = 10'h3ff;
    end

    reg [9:0] table6 [0:15];
    initial begin
 table6[0] = 10'h0; table6[1] = 10'h23; table6[2] = 10'h23; table6[3] = 10'h23; table6[4] = 10'h1e; table6[5] = 10'h20;
 table6[6] = 10'h21; table6[7] = 10'h23; table6[8] = 10'h23; table6[9] = 10'h23; table6[10] = 10'h6f; table6[11] = 10'h1e5;
 table6[12] = 10'h3ff; table6[13] = 10'h3ff; table6[14] = 10'h3ff;
    end

    reg [9:0] table7 [0:15];
    initial begin
 table7[0] = 10'h0; table7[1] = 10'h20; table7[2] = 10'h20; table7[3] = 10'h20; table7[4] = 10'h1e; table7[5] = 10'h20;
 table7[6] = 10'h20; table7[7] = 10'h20; table7[8] = 10'h20; table7[9] = 10'h20; table7[10] = 10'h6c; table7[11] = 10'h1e2;
 table7[12] = 10'h3ff; table7[13] = 10'h3ff; table7[14] = 10'h3ff;
    end

    reg [9:0] table8 [0:15];
    initial begin
 table8[0] = 10'h0; table8[1] = 10'h21; table8[2] = 10'h21; table8[3] = 10'h21; table8[4] = 10'h21; table8[5] = 10'h21;
 table8[6] = 10'h1b; table8[7] = 10'h1b; table8[8] = 10'h20; table8[9] = 10'h21; table8[10] = 10'h6b; table8[11] = 10'h1d9;
 table8[12] = 10'h3ff; table8[13] = 10'h3ff; table8[14] = 10'h3ff;
    end

    reg [9:0] table9 [0:15];
    initial begin
 table9[0] = 10'h0; table9[1] = 10'h1c; table9[2] = 10'h1c; table9[3] = 10'h1c; table9[4] = 10'h17; table9[5] = 10'h17;
 table9[6] = 10'h16; table9[7] = 10'h16; table9[8] = 10'h1c; table9[9] = 10'h1c; table9[10] = 10'h66; table9[11] = 10'h1d4;
 table9[12] = 10'h3ff; table9[13] = 10'h3ff; table9[14] = 10'h3ff;
    end

    reg [9:0] table10 [0:15];
    initial begin
 table10[0] = 10'h0; table10[1] = 10'h22; table10[2] = 10'h22; table10[3] = 10'h22; table10[4] = 10'h1e; table10[5] = 10'h1e;
 table10[6] = 10'h1f; table10[7] = 10'h22; table10[8] = 10'h22; table10[9] = 10'h22; table10[10] = 10'h6b; table10[11] = 10'h1d9;
 table10[12] = 10'h3ff; table10[13] = 10'h3ff; table10[14] = 10'h3ff;
    end

    reg [9:0] table11 [0:15];
    initial begin
 table11[0] = 10'h0; table11[1] = 10'h20; table11[2] = 10'h20; table11[3] = 10'h20; table11[4] = 10'h1e; table11[5] = 10'h20;
 table11[6] = 10'h20; table11[7] = 10'h20; table11[8] = 10'h20; table11[9] = 10'h20; table11[10] = 10'h6a; table11[11] = 10'h1d7;
 table11[12] = 10'h3ff; table11[13] = 10'h3ff; table11[14] = 10'h3ff;
    end

    reg [9:0] table12 [0:15];
    initial begin
 table12[0] = 10'h0; table12[1] = 10'h7; table12[2] = 10'h7; table12[3] = 10'h7; table12[4] = 10'h7; table12[5] = 10'h6;
 table12[6] = 10'h1; table12[7] = 10'h1; table12[8] = 10'h2; table12[9] = 10'h5; table12[10] = 10'h7; table12[11] = 10'h14;
 table12[12] = 10'h3ff; table12[13] = 10'h3ff; table12[14] = 10'h3ff;
    end

    reg [9:0] table13 [0:15];
    initial begin
 table13[0] = 10'h0; table13[1] = 10'hb; table13[2] = 10'hb; table13[3] = 10'hb; table13[4] = 10'hb; table13[5] = 10'h9;
 table13[6] = 10'h5; table13[7] = 10'h5; table13[8] = 10'h8; table13[9] = 10'ha; table13[10] = 10'hb; table13[11] = 10'h18;
 table13[12] = 10'h3ff; table13[13] = 10'h3ff; table13[14] = 10'h3ff;
    end

    reg [9:0] table14 [0:15];
    initial begin
 table14[0] = 10'h0; table14[1] = 10'hc; table14[2] = 10'hc; table14[3] = 10'hc; table14[4] = 10'hc; table14[5] = 10'ha;
 table14[6] = 10'h6; table14[7] = 10'h8; table14[8] = 10'ha; table14[9] = 10'hc; table14[10] = 10'hc; table14[11] = 10'h19;
 table14[12] = 10'h3ff; table14[13] = 10'h3ff; table14[14] = 10'h3ff;
    end

    reg [9:0] table15 [0:15];
    initial begin
 table15[0] = 10'h0; table15[1] = 10'he; table15[2] = 10'he; table15[3] = 10'he; table15[4] = 10'he; table15[5] = 10'hb;
 table15[6] = 10'h7; table15[7] = 10'ha; table15[8] = 10'hd; table15[9] = 10'he; table15[10] = 10'he; table15[11] = 10'h1b;
 table15[12] = 10'h3ff; table15[13] = 10'h3ff; table15[14] = 10'h3ff;
    end

    reg [9:0] table16 [0:15];
    initial begin
 table16[0] = 10'h0; table16[1] = 10'hf; table16[2] = 10'hf; table16[3] = 10'hf; table16[4] = 10'hf; table16[5] = 10'hc;
 table16[6] = 10'h9; table16[7] = 10'hc; table16[8] = 10'hf; table16[9] = 10'hf; table16[10] = 10'hf; table16[11] = 10'h1c;
 table16[12] = 10'h3ff; table16[13] = 10'h3ff; table16[14] = 10'h3ff;
    end

    reg [9:0] table17 [0:15];
    initial begin
 table17[0] = 10'h0; table17[1] = 10'hf; table17[2] = 10'hf; table17[3] = 10'hf; table17[4] = 10'hf; table17[5] = 10'hc;
 table17[6] = 10'h8; table17[7] = 10'hb; table17[8] = 10'hf; table17[9] = 10'hf; table17[10] = 10'hf; table17[11] = 10'h1c;
 table17[12] = 10'h3ff; table17[13] = 10'h3ff; table17[14] = 10'h3ff;
    end

    reg [9:0] table18 [0:15];
    initial begin
 table18[0] = 10'h0; table18[1] = 10'hf; table18[2] = 10'hf; table18[3] = 10'hf; table18[4] = 10'hf; table18[5] = 10'hb;
 table18[6] = 10'h8; table18[7] = 10'hd; table18[8] = 10'hf; table18[9] = 10'hf; table18[10] = 10'hf; table18[11] = 10'h1c;
 table18[12] = 10'h3ff; table18[13] = 10'h3ff; table18[14] = 10'h3ff;
    end

    reg [13:0] table19 [0:511];
    initial begin
 table19[256] = 14'h2000; table19[257] = 14'h2000; table19[258] = 14'h1fff; table19[259] = 14'h1ffd; table19[260] = 14'h1ffb; table19[261] = 14'h1ff8;
 table19[262] = 14'h1ff5; table19[263] = 14'h1ff1; table19[264] = 14'h1fec; table19[265] = 14'h1fe7; table19[266] = 14'h1fe1; table19[267] = 14'h1fdb;
 table19[268] = 14'h1fd4; table19[269] = 14'h1fcc; table19[270] = 14'h1fc4; table19[271] = 14'h1fbb; table19[272] = 14'h1fb1; table19[273] = 14'h1fa7;
 table19[274] = 14'h1f9c; table19[275] = 14'h1f91; table19[276] = 14'h1f85; table19[277] = 14'h1f79; table19[278] = 14'h1f6c; table19[279] = 14'h1f5e;
 table19[280] = 14'h1f50; table19[281] = 14'h1f41; table19[282] = 14'h1f31; table19[283] = 14'h1f21; table19[284] = 14'h1f11; table19[285] = 14'h1eff;
 table19[286] = 14'h1eee; table19[287] = 14'h1edb; table19[288] = 14'h1ec8; table19[289] = 14'h1eb5; table19[290] = 14'h1ea1; table19[291] = 14'h1e8c;
 table19[292] = 14'h1e77; table19[293] = 14'h1e61; table19[294] = 14'h1e4b; table19[295] = 14'h1e34; table19[296] = 14'h1e1c; table19[297] = 14'h1e04;
 table19[298] = 14'h1dec; table19[299] = 14'h1dd3; table19[300] = 14'h1db9; table19[301] = 14'h1d9f; table19[302] = 14'h1d85; table19[303] = 14'h1d69;
 table19[304] = 14'h1d4e; table19[305] = 14'h1d32; table19[306] = 14'h1d15; table19[307] = 14'h1cf8; table19[308] = 14'h1cda; table19[309] = 14'h1cbc;
 table19[310] = 14'h1c9d; table19[311] = 14'h1c7e; table19[312] = 14'h1c5e; table19[313] = 14'h1c3e; table19[314] = 14'h1c1e; table19[315] = 14'h1bfc;
 table19[316] = 14'h1bdb; table19[317] = 14'h1bb9; table19[318] = 14'h1b97; table19[319] = 14'h1b74; table19[320] = 14'h1b50; table19[321] = 14'h1b2d;
 table19[322] = 14'h1b08; table19[323] = 14'h1ae4; table19[324] = 14'h1abf; table19[325] = 14'h1a99; table19[326] = 14'h1a73; table19[327] = 14'h1a4d;
 table19[328] = 14'h1a26; table19[329] = 14'h19ff; table19[330] = 14'h19d8; table19[331] = 14'h19b0; table19[332] = 14'h1988; table19[333] = 14'h195f;
 table19[334] = 14'h1937; table19[335] = 14'h190d; table19[336] = 14'h18e4; table19[337] = 14'h18ba; table19[338] = 14'h188f; table19[339] = 14'h1865;
 table19[340] = 14'h183a; table19[341] = 14'h180e; table19[342] = 14'h17e3; table19[343] = 14'h17b7; table19[344] = 14'h178b; table19[345] = 14'h175e;
 table19[346] = 14'h1732; table19[347] = 14'h1705; table19[348] = 14'h16d7; table19[349] = 14'h16aa; table19[350] = 14'h167c; table19[351] = 14'h164e;
 table19[352] = 14'h161f; table19[353] = 14'h15f1; table19[354] = 14'h15c2; table19[355] = 14'h1593; table19[356] = 14'h1564; table19[357] = 14'h1534;
 table19[358] = 14'h1505; table19[359] = 14'h14d5; table19[360] = 14'h14a5; table19[361] = 14'h1475; table19[362] = 14'h1444; table19[363] = 14'h1414;
 table19[364] = 14'h13e3; table19[365] = 14'h13b2; table19[366] = 14'h1381; table19[367] = 14'h1350; table19[368] = 14'h131f; table19[369] = 14'h12ee;
 table19[370] = 14'h12bc; table19[371] = 14'h128b; table19[372] = 14'h1259; table19[373] = 14'h1227; table19[374] = 14'h11f5; table19[375] = 14'h11c3;
 table19[376] = 14'h1191; table19[377] = 14'h115f; table19[378] = 14'h112d; table19[379] = 14'h10fb; table19[380] = 14'h10c9; table19[381] = 14'h1097;
 table19[382] = 14'h1065; table19[383] = 14'h1032; table19[384] = 14'h1000; table19[385] = 14'hfce; table19[386] = 14'hf9b; table19[387] = 14'hf69;
 table19[388] = 14'hf37; table19[389] = 14'hf05; table19[390] = 14'hed3; table19[391] = 14'hea1; table19[392] = 14'he6f; table19[393] = 14'he3d;
 table19[394] = 14'he0b; table19[395] = 14'hdd9; table19[396] = 14'hda7; table19[397] = 14'hd75; table19[398] = 14'hd44; table19[399] = 14'hd12;
 table19[400] = 14'hce1; table19[401] = 14'hcb0; table19[402] = 14'hc7f; table19[403] = 14'hc4e; table19[404] = 14'hc1d; table19[405] = 14'hbec;
 table19[406] = 14'hbbc; table19[407] = 14'hb8b; table19[408] = 14'hb5b; table19[409] = 14'hb2b; table19[410] = 14'hafb; table19[411] = 14'hacc;
 table19[412] = 14'ha9c; table19[413] = 14'ha6d; table19[414] = 14'ha3e; table19[415] = 14'ha0f; table19[416] = 14'h9e1; table19[417] = 14'h9b2;
 table19[418] = 14'h984; table19[419] = 14'h956; table19[420] = 14'h929; table19[421] = 14'h8fb; table19[422] = 14'h8ce; table19[423] = 14'h8a2;
 table19[424] = 14'h875; table19[425] = 14'h849; table19[426] = 14'h81d; table19[427] = 14'h7f2; table19[428] = 14'h7c6; table19[429] = 14'h79b;
 table19[430] = 14'h771; table19[431] = 14'h746; table19[432] = 14'h71c; table19[433] = 14'h6f3; table19[434] = 14'h6c9; table19[435] = 14'h6a1;
 table19[436] = 14'h678; table19[437] = 14'h650; table19[438] = 14'h628; table19[439] = 14'h601; table19[440] = 14'h5da; table19[441] = 14'h5b3;
 table19[442] = 14'h58d; table19[443] = 14'h567; table19[444] = 14'h541; table19[445] = 14'h51c; table19[446] = 14'h4f8; table19[447] = 14'h4d3;
 table19[448] = 14'h4b0; table19[449] = 14'h48c; table19[450] = 14'h469; table19[451] = 14'h447; table19[452] = 14'h425; table19[453] = 14'h404;
 table19[454] = 14'h3e2; table19[455] = 14'h3c2; table19[456] = 14'h3a2; table19[457] = 14'h382; table19[458] = 14'h363; table19[459] = 14'h344;
 table19[460] = 14'h326; table19[461] = 14'h308; table19[462] = 14'h2eb; table19[463] = 14'h2ce; table19[464] = 14'h2b2; table19[465] = 14'h297;
 table19[466] = 14'h27b; table19[467] = 14'h261; table19[468] = 14'h247; table19[469] = 14'h22d; table19[470] = 14'h214; table19[471] = 14'h1fc;
 table19[472] = 14'h1e4; table19[473] = 14'h1cc; table19[474] = 14'h1b5; table19[475] = 14'h19f; table19[476] = 14'h189; table19[477] = 14'h174;
 table19[478] = 14'h15f; table19[479] = 14'h14b; table19[480] = 14'h138; table19[481] = 14'h125; table19[482] = 14'h112; table19[483] = 14'h101;
 table19[484] = 14'hef; table19[485] = 14'hdf; table19[486] = 14'hcf; table19[487] = 14'hbf; table19[488] = 14'hb0; table19[489] = 14'ha2;
 table19[490] = 14'h94; table19[491] = 14'h87; table19[492] = 14'h7b; table19[493] = 14'h6f; table19[494] = 14'h64; table19[495] = 14'h59;
 table19[496] = 14'h4f; table19[497] = 14'h45; table19[498] = 14'h3c; table19[499] = 14'h34; table19[500] = 14'h2c; table19[501] = 14'h25;
 table19[502] = 14'h1f; table19[503] = 14'h19; table19[504] = 14'h14; table19[505] = 14'hf; table19[506] = 14'hb; table19[507] = 14'h8;
 table19[508] = 14'h5; table19[509] = 14'h3; table19[510] = 14'h1; table19[511] = 14'h0; table19[0] = 14'h0; table19[1] = 14'h0;
 table19[2] = 14'h1; table19[3] = 14'h3; table19[4] = 14'h5; table19[5] = 14'h8; table19[6] = 14'hb; table19[7] = 14'hf;
 table19[8] = 14'h14; table19[9] = 14'h19; table19[10] = 14'h1f; table19[11] = 14'h25; table19[12] = 14'h2c; table19[13] = 14'h34;
 table19[14] = 14'h3c; table19[15] = 14'h45; table19[16] = 14'h4f; table19[17] = 14'h59; table19[18] = 14'h64; table19[19] = 14'h6f;
 table19[20] = 14'h7b; table19[21] = 14'h87; table19[22] = 14'h94; table19[23] = 14'ha2; table19[24] = 14'hb0; table19[25] = 14'hbf;
 table19[26] = 14'hcf; table19[27] = 14'hdf; table19[28] = 14'hef; table19[29] = 14'h101; table19[30] = 14'h112; table19[31] = 14'h125;
 table19[32] = 14'h138; table19[33] = 14'h14b; table19[34] = 14'h15f; table19[35] = 14'h174; table19[36] = 14'h189; table19[37] = 14'h19f;
 table19[38] = 14'h1b5; table19[39] = 14'h1cc; table19[40] = 14'h1e4; table19[41] = 14'h1fc; table19[42] = 14'h214; table19[43] = 14'h22d;
 table19[44] = 14'h247; table19[45] = 14'h261; table19[46] = 14'h27b; table19[47] = 14'h297; table19[48] = 14'h2b2; table19[49] = 14'h2ce;
 table19[50] = 14'h2eb; table19[51] = 14'h308; table19[52] = 14'h326; table19[53] = 14'h344; table19[54] = 14'h363; table19[55] = 14'h382;
 table19[56] = 14'h3a2; table19[57] = 14'h3c2; table19[58] = 14'h3e2; table19[59] = 14'h404; table19[60] = 14'h425; table19[61] = 14'h447;
 table19[62] = 14'h469; table19[63] = 14'h48c; table19[64] = 14'h4b0; table19[65] = 14'h4d3; table19[66] = 14'h4f8; table19[67] = 14'h51c;
 table19[68] = 14'h541; table19[69] = 14'h567; table19[70] = 14'h58d; table19[71] = 14'h5b3; table19[72] = 14'h5da; table19[73] = 14'h601;
 table19[74] = 14'h628; table19[75] = 14'h650; table19[76] = 14'h678; table19[77] = 14'h6a1; table19[78] = 14'h6c9; table19[79] = 14'h6f3;
 table19[80] = 14'h71c; table19[81] = 14'h746; table19[82] = 14'h771; table19[83] = 14'h79b; table19[84] = 14'h7c6; table19[85] = 14'h7f2;
 table19[86] = 14'h81d; table19[87] = 14'h849; table19[88] = 14'h875; table19[89] = 14'h8a2; table19[90] = 14'h8ce; table19[91] = 14'h8fb;
 table19[92] = 14'h929; table19[93] = 14'h956; table19[94] = 14'h984; table19[95] = 14'h9b2; table19[96] = 14'h9e1; table19[97] = 14'ha0f;
 table19[98] = 14'ha3e; table19[99] = 14'ha6d; table19[100] = 14'ha9c; table19[101] = 14'hacc; table19[102] = 14'hafb; table19[103] = 14'hb2b;
 table19[104] = 14'hb5b; table19[105] = 14'hb8b; table19[106] = 14'hbbc; table19[107] = 14'hbec; table19[108] = 14'hc1d; table19[109] = 14'hc4e;
 table19[110] = 14'hc7f; table19[111] = 14'hcb0; table19[112] = 14'hce1; table19[113] = 14'hd12; table19[114] = 14'hd44; table19[115] = 14'hd75;
 table19[116] = 14'hda7; table19[117] = 14'hdd9; table19[118] = 14'he0b; table19[119] = 14'he3d; table19[120] = 14'he6f; table19[121] = 14'hea1;
 table19[122] = 14'hed3; table19[123] = 14'hf05; table19[124] = 14'hf37; table19[125] = 14'hf69; table19[126] = 14'hf9b; table19[127] = 14'hfce;
 table19[128] = 14'h1000; table19[129] = 14'h1032; table19[130] = 14'h1065; table19[131] = 14'h1097; table19[132] = 14'h10c9; table19[133] = 14'h10fb;
 table19[134] = 14'h112d; table19[135] = 14'h115f; table19[136] = 14'h1191; table19[137] = 14'h11c3; table19[138] = 14'h11f5; table19[139] = 14'h1227;
 table19[140] = 14'h1259; table19[141] = 14'h128b; table19[142] = 14'h12bc; table19[143] = 14'h12ee; table19[144] = 14'h131f; table19[145] = 14'h1350;
 table19[146] = 14'h1381; table19[147] = 14'h13b2; table19[148] = 14'h13e3; table19[149] = 14'h1414; table19[150] = 14'h1444; table19[151] = 14'h1475;
 table19[152] = 14'h14a5; table19[153] = 14'h14d5; table19[154] = 14'h1505; table19[155] = 14'h1534; table19[156] = 14'h1564; table19[157] = 14'h1593;
 table19[158] = 14'h15c2; table19[159] = 14'h15f1; table19[160] = 14'h161f; table19[161] = 14'h164e; table19[162] = 14'h167c; table19[163] = 14'h16aa;
 table19[164] = 14'h16d7; table19[165] = 14'h1705; table19[166] = 14'h1732; table19[167] = 14'h175e; table19[168] = 14'h178b; table19[169] = 14'h17b7;
 table19[170] = 14'h17e3; table19[171] = 14'h180e; table19[172] = 14'h183a; table19[173] = 14'h1865; table19[174] = 14'h188f; table19[175] = 14'h18ba;
 table19[176] = 14'h18e4; table19[177] = 14'h190d; table19[178] = 14'h1937; table19[179] = 14'h195f; table19[180] = 14'h1988; table19[181] = 14'h19b0;
 table19[182] = 14'h19d8; table19[183] = 14'h19ff; table19[184] = 14'h1a26; table19[185] = 14'h1a4d; table19[186] = 14'h1a73; table19[187] = 14'h1a99;
 table19[188] = 14'h1abf; table19[189] = 14'h1ae4; table19[190] = 14'h1b08; table19[191] = 14'h1b2d; table19[192] = 14'h1b50; table19[193] = 14'h1b74;
 table19[194] = 14'h1b97; table19[195] = 14'h1bb9; table19[196] = 14'h1bdb; table19[197] = 14'h1bfc; table19[198] = 14'h1c1e; table19[199] = 14'h1c3e;
 table19[200] = 14'h1c5e; table19[201] = 14'h1c7e; table19[202] = 14'h1c9d; table19[203] = 14'h1cbc; table19[204] = 14'h1cda; table19[205] = 14'h1cf8;
 table19[206] = 14'h1d15; table19[207] = 14'h1d32; table19[208] = 14'h1d4e; table19[209] = 14'h1d69; table19[210] = 14'h1d85; table19[211] = 14'h1d9f;
 table19[212] = 14'h1db9; table19[213] = 14'h1dd3; table19[214] = 14'h1dec; table19[215] = 14'h1e04; table19[216] = 14'h1e1c; table19[217] = 14'h1e34;
 table19[218] = 14'h1e4b; table19[219] = 14'h1e61; table19[220] = 14'h1e77; table19[221] = 14'h1e8c; table19[222] = 14'h1ea1; table19[223] = 14'h1eb5;
 table19[224] = 14'h1ec8; table19[225] = 14'h1edb; table19[226] = 14'h1eee; table19[227] = 14'h1eff; table19[228] = 14'h1f11; table19[229] = 14'h1f21;
 table19[230] = 14'h1f31; table19[231] = 14'h1f41; table19[232] = 14'h1f50; table19[233] = 14'h1f5e; table19[234] = 14'h1f6c; table19[235] = 14'h1f79;
 table19[236] = 14'h1f85; table19[237] = 14'h1f91; table19[238] = 14'h1f9c; table19[239] = 14'h1fa7; table19[240] = 14'h1fb1; table19[241] = 14'h1fbb;
 table19[242] = 14'h1fc4; table19[243] = 14'h1fcc; table19[244] = 14'h1fd4; table19[245] = 14'h1fdb; table19[246] = 14'h1fe1; table19[247] = 14'h1fe7;
 table19[248] = 14'h1fec; table19[249] = 14'h1ff1; table19[250] = 14'h1ff5; table19[251] = 14'h1ff8; table19[252] = 14'h1ffb; table19[253] = 14'h1ffd;
 table19[254] = 14'h1fff;
    end

    reg [13:0] table20 [0:511];
    initial begin
 table20[257] = 14'h2000; table20[258] = 14'h1fff; table20[259] = 14'h1ffd; table20[260] = 14'h1ffb; table20[261] = 14'h1ff8; table20[262] = 14'h1ff5;
 table20[263] = 14'h1ff1; table20[264] = 14'h1fec; table20[265] = 14'h1fe7; table20[266] = 14'h1fe1; table20[267] = 14'h1fdb; table20[268] = 14'h1fd4;
 table20[269] = 14'h1fcc; table20[270] = 14'h1fc4; table20[271] = 14'h1fbb; table20[272] = 14'h1fb1; table20[273] = 14'h1fa7; table20[274] = 14'h1f9c;
 table20[275] = 14'h1f91; table20[276] = 14'h1f85; table20[277] = 14'h1f79; table20[278] = 14'h1f6c; table20[279] = 14'h1f5e; table20[280] = 14'h1f50;
 table20[281] = 14'h1f41; table20[282] = 14'h1f31; table20[283] = 14'h1f21; table20[284] = 14'h1f11; table20[285] = 14'h1eff; table20[286] = 14'h1eee;
 table20[287] = 14'h1edb; table20[288] = 14'h1ec8; table20[289] = 14'h1eb5; table20[290] = 14'h1ea1; table20[291] = 14'h1e8c; table20[292] = 14'h1e77;
 table20[293] = 14'h1e61; table20[294] = 14'h1e4b; table20[295] = 14'h1e34; table20[296] = 14'h1e1c; table20[297] = 14'h1e04; table20[298] = 14'h1dec;
 table20[299] = 14'h1dd3; table20[300] = 14'h1db9; table20[301] = 14'h1d9f; table20[302] = 14'h1d85; table20[303] = 14'h1d69; table20[304] = 14'h1d4e;
 table20[305] = 14'h1d32; table20[306] = 14'h1d15; table20[307] = 14'h1cf8; table20[308] = 14'h1cda; table20[309] = 14'h1cbc; table20[310] = 14'h1c9d;
 table20[311] = 14'h1c7e; table20[312] = 14'h1c5e; table20[313] = 14'h1c3e; table20[314] = 14'h1c1e; table20[315] = 14'h1bfc; table20[316] = 14'h1bdb;
 table20[317] = 14'h1bb9; table20[318] = 14'h1b97; table20[319] = 14'h1b74; table20[320] = 14'h1b50; table20[321] = 14'h1b2d; table20[322] = 14'h1b08;
 table20[323] = 14'h1ae4; table20[324] = 14'h1abf; table20[325] = 14'h1a99; table20[326] = 14'h1a73; table20[327] = 14'h1a4d; table20[328] = 14'h1a26;
 table20[329] = 14'h19ff; table20[330] = 14'h19d8; table20[331] = 14'h19b0; table20[332] = 14'h1988; table20[333] = 14'h195f; table20[334] = 14'h1937;
 table20[335] = 14'h190d; table20[336] = 14'h18e4; table20[337] = 14'h18ba; table20[338] = 14'h188f; table20[339] = 14'h1865; table20[340] = 14'h183a;
 table20[341] = 14'h180e; table20[342] = 14'h17e3; table20[343] = 14'h17b7; table20[344] = 14'h178b; table20[345] = 14'h175e; table20[346] = 14'h1732;
 table20[347] = 14'h1705; table20[348] = 14'h16d7; table20[349] = 14'h16aa; table20[350] = 14'h167c; table20[351] = 14'h164e; table20[352] = 14'h161f;
 table20[353] = 14'h15f1; table20[354] = 14'h15c2; table20[355] = 14'h1593; table20[356] = 14'h1564; table20[357] = 14'h1534; table20[358] = 14'h1505;
 table20[359] = 14'h14d5; table20[360] = 14'h14a5; table20[361] = 14'h1475; table20[362] = 14'h1444; table20[363] = 14'h1414; table20[364] = 14'h13e3;
 table20[365] = 14'h13b2; table20[366] = 14'h1381; table20[367] = 14'h1350; table20[368] = 14'h131f; table20[369] = 14'h12ee; table20[370] = 14'h12bc;
 table20[371] = 14'h128b; table20[372] = 14'h1259; table20[373] = 14'h1227; table20[374] = 14'h11f5; table20[375] = 14'h11c3; table20[376] = 14'h1191;
 table20[377] = 14'h115f; table20[378] = 14'h112d; table20[379] = 14'h10fb; table20[380] = 14'h10c9; table20[381] = 14'h1097; table20[382] = 14'h1065;
 table20[383] = 14'h1032; table20[384] = 14'h1000; table20[385] = 14'hfce; table20[386] = 14'hf9b; table20[387] = 14'hf69; table20[388] = 14'hf37;
 table20[389] = 14'hf05; table20[390] = 14'hed3; table20[391] = 14'hea1; table20[392] = 14'he6f; table20[393] = 14'he3d; table20[394] = 14'he0b;
 table20[395] = 14'hdd9; table20[396] = 14'hda7; table20[397] = 14'hd75; table20[398] = 14'hd44; table20[399] = 14'hd12; table20[400] = 14'hce1;
 table20[401] = 14'hcb0; table20[402] = 14'hc7f; table20[403] = 14'hc4e; table20[404] = 14'hc1d; table20[405] = 14'hbec; table20[406] = 14'hbbc;
 table20[407] = 14'hb8b; table20[408] = 14'hb5b; table20[409] = 14'hb2b; table20[410] = 14'hafb; table20[411] = 14'hacc; table20[412] = 14'ha9c;
 table20[413] = 14'ha6d; table20[414] = 14'ha3e; table20[415] = 14'ha0f; table20[416] = 14'h9e1; table20[417] = 14'h9b2; table20[418] = 14'h984;
 table20[419] = 14'h956; table20[420] = 14'h929; table20[421] = 14'h8fb; table20[422] = 14'h8ce; table20[423] = 14'h8a2; table20[424] = 14'h875;
 table20[425] = 14'h849; table20[426] = 14'h81d; table20[427] = 14'h7f2; table20[428] = 14'h7c6; table20[429] = 14'h79b; table20[430] = 14'h771;
 table20[431] = 14'h746; table20[432] = 14'h71c; table20[433] = 14'h6f3; table20[434] = 14'h6c9; table20[435] = 14'h6a1; table20[436] = 14'h678;
 table20[437] = 14'h650; table20[438] = 14'h628; table20[439] = 14'h601; table20[440] = 14'h5da; table20[441] = 14'h5b3; table20[442] = 14'h58d;
 table20[443] = 14'h567; table20[444] = 14'h541; table20[445] = 14'h51c; table20[446] = 14'h4f8; table20[447] = 14'h4d3; table20[448] = 14'h4b0;
 table20[449] = 14'h48c; table20[450] = 14'h469; table20[451] = 14'h447; table20[452] = 14'h425; table20[453] = 14'h404; table20[454] = 14'h3e2;
 table20[455] = 14'h3c2; table20[456] = 14'h3a2; table20[457] = 14'h382; table20[458] = 14'h363; table20[459] = 14'h344; table20[460] = 14'h326;
 table20[461] = 14'h308; table20[462] = 14'h2eb; table20[463] = 14'h2ce; table20[464] = 14'h2b2; table20[465] = 14'h297; table20[466] = 14'h27b;
 table20[467] = 14'h261; table20[468] = 14'h247; table20[469] = 14'h22d; table20[470] = 14'h214; table20[471] = 14'h1fc; table20[472] = 14'h1e4;
 table20[473] = 14'h1cc; table20[474] = 14'h1b5; table20[475] = 14'h19f; table20[476] = 14'h189; table20[477] = 14'h174; table20[478] = 14'h15f;
 table20[479] = 14'h14b; table20[480] = 14'h138; table20[481] = 14'h125; table20[482] = 14'h112; table20[483] = 14'h101; table20[484] = 14'hef;
 table20[485] = 14'hdf; table20[486] = 14'hcf; table20[487] = 14'hbf; table20[488] = 14'hb0; table20[489] = 14'ha2; table20[490] = 14'h94;
 table20[491] = 14'h87; table20[492] = 14'h7b; table20[493] = 14'h6f; table20[494] = 14'h64; table20[495] = 14'h59; table20[496] = 14'h4f;
 table20[497] = 14'h45; table20[498] = 14'h3c; table20[499] = 14'h34; table20[500] = 14'h2c; table20[501] = 14'h25; table20[502] = 14'h1f;
 table20[503] = 14'h19; table20[504] = 14'h14; table20[505] = 14'hf; table20[506] = 14'hb; table20[507] = 14'h8; table20[508] = 14'h5;
 table20[509] = 14'h3; table20[510] = 14'h1; table20[511] = 14'h0; table20[0] = 14'h0; table20[1] = 14'h0; table20[2] = 14'h1;
 table20[3] = 14'h3; table20[4] = 14'h5; table20[5] = 14'h8; table20[6] = 14'hb; table20[7] = 14'hf; table20[8] = 14'h14;
 table20[9] = 14'h19; table20[10] = 14'h1f; table20[11] = 14'h25; table20[12] = 14'h2c; table20[13] = 14'h34; table20[14] = 14'h3c;
 table20[15] = 14'h45; table20[16] = 14'h4f; table20[17] = 14'h59; table20[18] = 14'h64; table20[19] = 14'h6f; table20[20] = 14'h7b;
 table20[21] = 14'h87; table20[22] = 14'h94; table20[23] = 14'ha2; table20[24] = 14'hb0; table20[25] = 14'hbf; table20[26] = 14'hcf;
 table20[27] = 14'hdf; table20[28] = 14'hef; table20[29] = 14'h101; table20[30] = 14'h112; table20[31] = 14'h125; table20[32] = 14'h138;
 table20[33] = 14'h14b; table20[34] = 14'h15f; table20[35] = 14'h174; table20[36] = 14'h189; table20[37] = 14'h19f; table20[38] = 14'h1b5;
 table20[39] = 14'h1cc; table20[40] = 14'h1e4; table20[41] = 14'h1fc; table20[42] = 14'h214; table20[43] = 14'h22d; table20[44] = 14'h247;
 table20[45] = 14'h261; table20[46] = 14'h27b; table20[47] = 14'h297; table20[48] = 14'h2b2; table20[49] = 14'h2ce; table20[50] = 14'h2eb;
 table20[51] = 14'h308; table20[52] = 14'h326; table20[53] = 14'h344; table20[54] = 14'h363; table20[55] = 14'h382; table20[56] = 14'h3a2;
 table20[57] = 14'h3c2; table20[58] = 14'h3e2; table20[59] = 14'h404; table20[60] = 14'h425; table20[61] = 14'h447; table20[62] = 14'h469;
 table20[63] = 14'h48c; table20[64] = 14'h4b0; table20[65] = 14'h4d3; table20[66] = 14'h4f8; table20[67] = 14'h51c; table20[68] = 14'h541;
 table20[69] = 14'h567; table20[70] = 14'h58d; table20[71] = 14'h5b3; table20[72] = 14'h5da; table20[73] = 14'h601; table20[74] = 14'h628;
 table20[75] = 14'h650; table20[76] = 14'h678; table20[77] = 14'h6a1; table20[78] = 14'h6c9; table20[79] = 14'h6f3; table20[80] = 14'h71c;
 table20[81] = 14'h746; table20[82] = 14'h771; table20[83] = 14'h79b; table20[84] = 14'h7c6; table20[85] = 14'h7f2; table20[86] = 14'h81d;
 table20[87] = 14'h849; table20[88] = 14'h875; table20[89] = 14'h8a2; table20[90] = 14'h8ce; table20[91] = 14'h8fb; table20[92] = 14'h929;
 table20[93] = 14'h956; table20[94] = 14'h984; table20[95] = 14'h9b2; table20[96] = 14'h9e1; table20[97] = 14'ha0f; table20[98] = 14'ha3e;
 table20[99] = 14'ha6d; table20[100] = 14'ha9c; table20[101] = 14'hacc; table20[102] = 14'hafb; table20[103] = 14'hb2b; table20[104] = 14'hb5b;
 table20[105] = 14'hb8b; table20[106] = 14'hbbc; table20[107] = 14'hbec; table20[108] = 14'hc1d; table20[109] = 14'hc4e; table20[110] = 14'hc7f;
 table20[111] = 14'hcb0; table20[112] = 14'hce1; table20[113] = 14'hd12; table20[114] = 14'hd44; table20[115] = 14'hd75; table20[116] = 14'hda7;
 table20[117] = 14'hdd9; table20[118] = 14'he0b; table20[119] = 14'he3d; table20[120] = 14'he6f; table20[121] = 14'hea1; table20[122] = 14'hed3;
 table20[123] = 14'hf05; table20[124] = 14'hf37; table20[125] = 14'hf69; table20[126] = 14'hf9b; table20[127] = 14'hfce; table20[128] = 14'h1000;
 table20[129] = 14'h1032; table20[130] = 14'h1065; table20[131] = 14'h1097; table20[132] = 14'h10c9; table20[133] = 14'h10fb; table20[134] = 14'h112d;
 table20[135] = 14'h115f; table20[136] = 14'h1191; table20[137] = 14'h11c3; table20[138] = 14'h11f5; table20[139] = 14'h1227; table20[140] = 14'h1259;
 table20[141] = 14'h128b; table20[142] = 14'h12bc; table20[143] = 14'h12ee; table20[144] = 14'h131f; table20[145] = 14'h1350; table20[146] = 14'h1381;
 table20[147] = 14'h13b2; table20[148] = 14'h13e3; table20[149] = 14'h1414; table20[150] = 14'h1444; table20[151] = 14'h1475; table20[152] = 14'h14a5;
 table20[153] = 14'h14d5; table20[154] = 14'h1505; table20[155] = 14'h1534; table20[156] = 14'h1564; table20[157] = 14'h1593; table20[158] = 14'h15c2;
 table20[159] = 14'h15f1; table20[160] = 14'h161f; table20[161] = 14'h164e; table20[162] = 14'h167c; table20[163] = 14'h16aa; table20[164] = 14'h16d7;
 table20[165] = 14'h1705; table20[166] = 14'h1732; table20[167] = 14'h175e; table20[168] = 14'h178b; table20[169] = 14'h17b7; table20[170] = 14'h17e3;
 table20[171] = 14'h180e; table20[172] = 14'h183a; table20[173] = 14'h1865; table20[174] = 14'h188f; table20[175] = 14'h18ba; table20[176] = 14'h18e4;
 table20[177] = 14'h190d; table20[178] = 14'h1937; table20[179] = 14'h195f; table20[180] = 14'h1988; table20[181] = 14'h19b0; table20[182] = 14'h19d8;
 table20[183] = 14'h19ff; table20[184] = 14'h1a26; table20[185] = 14'h1a4d; table20[186] = 14'h1a73; table20[187] = 14'h1a99; table20[188] = 14'h1abf;
 table20[189] = 14'h1ae4; table20[190] = 14'h1b08; table20[191] = 14'h1b2d; table20[192] = 14'h1b50; table20[193] = 14'h1b74; table20[194] = 14'h1b97;
 table20[195] = 14'h1bb9; table20[196] = 14'h1bdb; table20[197] = 14'h1bfc; table20[198] = 14'h1c1e; table20[199] = 14'h1c3e; table20[200] = 14'h1c5e;
 table20[201] = 14'h1c7e; table20[202] = 14'h1c9d; table20[203] = 14'h1cbc; table20[204] = 14'h1cda; table20[205] = 14'h1cf8; table20[206] = 14'h1d15;
 table20[207] = 14'h1d32; table20[208] = 14'h1d4e; table20[209] = 14'h1d69; table20[210] = 14'h1d85; table20[211] = 14'h1d9f; table20[212] = 14'h1db9;
 table20[213] = 14'h1dd3; table20[214] = 14'h1dec; table20[215] = 14'h1e04; table20[216] = 14'h1e1c; table20[217] = 14'h1e34; table20[218] = 14'h1e4b;
 table20[219] = 14'h1e61; table20[220] = 14'h1e77; table20[221] = 14'h1e8c; table20[222] = 14'h1ea1; table20[223] = 14'h1eb5; table20[224] = 14'h1ec8;
 table20[225] = 14'h1edb; table20[226] = 14'h1eee; table20[227] = 14'h1eff; table20[228] = 14'h1f11; table20[229] = 14'h1f21; table20[230] = 14'h1f31;
 table20[231] = 14'h1f41; table20[232] = 14'h1f50; table20[233] = 14'h1f5e; table20[234] = 14'h1f6c; table20[235] = 14'h1f79; table20[236] = 14'h1f85;
 table20[237] = 14'h1f91; table20[238] = 14'h1f9c; table20[239] = 14'h1fa7; table20[240] = 14'h1fb1; table20[241] = 14'h1fbb; table20[242] = 14'h1fc4;
 table20[243] = 14'h1fcc; table20[244] = 14'h1fd4; table20[245] = 14'h1fdb; table20[246] = 14'h1fe1; table20[247] = 14'h1fe7; table20[248] = 14'h1fec;
 table20[249] = 14'h1ff1; table20[250] = 14'h1ff5; table20[251] = 14'h1ff8; table20[252] = 14'h1ffb; table20[253] = 14'h1ffd; table20[254] = 14'h1fff;
 table20[255] = 14'h2000;
    end

    reg [13:0] table21 [0:255];
    initial begin
 table21[128] = 14'h2000; table21[129] = 14'h2001; table21[130] = 14'h2002; table21[131] = 14'h2006; table21[132] = 14'h200a; table21[133] = 14'h200f;
 table21[134] = 14'h2016; table21[135] = 14'h201e; table21[136] = 14'h2027; table21[137] = 14'h2032; table21[138] = 14'h203e; table21[139] = 14'h204b;
 table21[140] = 14'h2059; table21[141] = 14'h2068; table21[142] = 14'h2079; table21[143] = 14'h208a; table21[144] = 14'h209d; table21[145] = 14'h20b2;
 table21[146] = 14'h20c7; table21[147] = 14'h20de; table21[148] = 14'h20f6; table21[149] = 14'h210f; table21[150] = 14'h2129; table21[151] = 14'h2144;
 table21[152] = 14'h2161; table21[153] = 14'h217f; table21[154] = 14'h219d; table21[155] = 14'h21be; table21[156] = 14'h21df; table21[157] = 14'h2201;
 table21[158] = 14'h2225; table21[159] = 14'h224a; table21[160] = 14'h2270; table21[161] = 14'h2297; table21[162] = 14'h22bf; table21[163] = 14'h22e8;
 table21[164] = 14'h2313; table21[165] = 14'h233e; table21[166] = 14'h236b; table21[167] = 14'h2398; table21[168] = 14'h23c7; table21[169] = 14'h23f7;
 table21[170] = 14'h2428; table21[171] = 14'h245a; table21[172] = 14'h248d; table21[173] = 14'h24c2; table21[174] = 14'h24f7; table21[175] = 14'h252d;
 table21[176] = 14'h2565; table21[177] = 14'h259d; table21[178] = 14'h25d6; table21[179] = 14'h2611; table21[180] = 14'h264c; table21[181] = 14'h2689;
 table21[182] = 14'h26c6; table21[183] = 14'h2704; table21[184] = 14'h2743; table21[185] = 14'h2784; table21[186] = 14'h27c5; table21[187] = 14'h2807;
 table21[188] = 14'h284a; table21[189] = 14'h288e; table21[190] = 14'h28d3; table21[191] = 14'h2919; table21[192] = 14'h295f; table21[193] = 14'h29a7;
 table21[194] = 14'h29ef; table21[195] = 14'h2a39; table21[196] = 14'h2a83; table21[197] = 14'h2acd; table21[198] = 14'h2b19; table21[199] = 14'h2b66;
 table21[200] = 14'h2bb3; table21[201] = 14'h2c01; table21[202] = 14'h2c50; table21[203] = 14'h2ca0; table21[204] = 14'h2cf0; table21[205] = 14'h2d41;
 table21[206] = 14'h2d93; table21[207] = 14'h2de6; table21[208] = 14'h2e39; table21[209] = 14'h2e8d; table21[210] = 14'h2ee1; table21[211] = 14'h2f37;
 table21[212] = 14'h2f8c; table21[213] = 14'h2fe3; table21[214] = 14'h303a; table21[215] = 14'h3092; table21[216] = 14'h30ea; table21[217] = 14'h3143;
 table21[218] = 14'h319d; table21[219] = 14'h31f7; table21[220] = 14'h3251; table21[221] = 14'h32ad; table21[222] = 14'h3308; table21[223] = 14'h3364;
 table21[224] = 14'h33c1; table21[225] = 14'h341e; table21[226] = 14'h347c; table21[227] = 14'h34da; table21[228] = 14'h3538; table21[229] = 14'h3597;
 table21[230] = 14'h35f6; table21[231] = 14'h3656; table21[232] = 14'h36b6; table21[233] = 14'h3716; table21[234] = 14'h3777; table21[235] = 14'h37d8;
 table21[236] = 14'h383a; table21[237] = 14'h389b; table21[238] = 14'h38fd; table21[239] = 14'h395f; table21[240] = 14'h39c2; table21[241] = 14'h3a25;
 table21[242] = 14'h3a87; table21[243] = 14'h3aeb; table21[244] = 14'h3b4e; table21[245] = 14'h3bb2; table21[246] = 14'h3c15; table21[247] = 14'h3c79;
 table21[248] = 14'h3cdd; table21[249] = 14'h3d41; table21[250] = 14'h3da5; table21[251] = 14'h3e0a; table21[252] = 14'h3e6e; table21[253] = 14'h3ed2;
 table21[254] = 14'h3f37; table21[255] = 14'h3f9b; table21[0] = 14'h0; table21[1] = 14'h65; table21[2] = 14'hc9; table21[3] = 14'h12e;
 table21[4] = 14'h192; table21[5] = 14'h1f6; table21[6] = 14'h25b; table21[7] = 14'h2bf; table21[8] = 14'h323; table21[9] = 14'h387;
 table21[10] = 14'h3eb; table21[11] = 14'h44e; table21[12] = 14'h4b2; table21[13] = 14'h515; table21[14] = 14'h579; table21[15] = 14'h5db;
 table21[16] = 14'h63e; table21[17] = 14'h6a1; table21[18] = 14'h703; table21[19] = 14'h765; table21[20] = 14'h7c6; table21[21] = 14'h828;
 table21[22] = 14'h889; table21[23] = 14'h8ea; table21[24] = 14'h94a; table21[25] = 14'h9aa; table21[26] = 14'ha0a; table21[27] = 14'ha69;
 table21[28] = 14'hac8; table21[29] = 14'hb26; table21[30] = 14'hb84; table21[31] = 14'hbe2; table21[32] = 14'hc3f; table21[33] = 14'hc9c;
 table21[34] = 14'hcf8; table21[35] = 14'hd53; table21[36] = 14'hdaf; table21[37] = 14'he09; table21[38] = 14'he63; table21[39] = 14'hebd;
 table21[40] = 14'hf16; table21[41] = 14'hf6e; table21[42] = 14'hfc6; table21[43] = 14'h101d; table21[44] = 14'h1074; table21[45] = 14'h10c9;
 table21[46] = 14'h111f; table21[47] = 14'h1173; table21[48] = 14'h11c7; table21[49] = 14'h121a; table21[50] = 14'h126d; table21[51] = 14'h12bf;
 table21[52] = 14'h1310; table21[53] = 14'h1360; table21[54] = 14'h13b0; table21[55] = 14'h13ff; table21[56] = 14'h144d; table21[57] = 14'h149a;
 table21[58] = 14'h14e7; table21[59] = 14'h1533; table21[60] = 14'h157d; table21[61] = 14'h15c7; table21[62] = 14'h1611; table21[63] = 14'h1659;
 table21[64] = 14'h16a1; table21[65] = 14'h16e7; table21[66] = 14'h172d; table21[67] = 14'h1772; table21[68] = 14'h17b6; table21[69] = 14'h17f9;
 table21[70] = 14'h183b; table21[71] = 14'h187c; table21[72] = 14'h18bd; table21[73] = 14'h18fc; table21[74] = 14'h193a; table21[75] = 14'h1977;
 table21[76] = 14'h19b4; table21[77] = 14'h19ef; table21[78] = 14'h1a2a; table21[79] = 14'h1a63; table21[80] = 14'h1a9b; table21[81] = 14'h1ad3;
 table21[82] = 14'h1b09; table21[83] = 14'h1b3e; table21[84] = 14'h1b73; table21[85] = 14'h1ba6; table21[86] = 14'h1bd8; table21[87] = 14'h1c09;
 table21[88] = 14'h1c39; table21[89] = 14'h1c68; table21[90] = 14'h1c95; table21[91] = 14'h1cc2; table21[92] = 14'h1ced; table21[93] = 14'h1d18;
 table21[94] = 14'h1d41; table21[95] = 14'h1d69; table21[96] = 14'h1d90; table21[97] = 14'h1db6; table21[98] = 14'h1ddb; table21[99] = 14'h1dff;
 table21[100] = 14'h1e21; table21[101] = 14'h1e42; table21[102] = 14'h1e63; table21[103] = 14'h1e81; table21[104] = 14'h1e9f; table21[105] = 14'h1ebc;
 table21[106] = 14'h1ed7; table21[107] = 14'h1ef1; table21[108] = 14'h1f0a; table21[109] = 14'h1f22; table21[110] = 14'h1f39; table21[111] = 14'h1f4e;
 table21[112] = 14'h1f63; table21[113] = 14'h1f76; table21[114] = 14'h1f87; table21[115] = 14'h1f98; table21[116] = 14'h1fa7; table21[117] = 14'h1fb5;
 table21[118] = 14'h1fc2; table21[119] = 14'h1fce; table21[120] = 14'h1fd9; table21[121] = 14'h1fe2; table21[122] = 14'h1fea; table21[123] = 14'h1ff1;
 table21[124] = 14'h1ff6; table21[125] = 14'h1ffa; table21[126] = 14'h1ffe; table21[127] = 14'h1fff;
    end

    reg [12:0] table22 [0:511];
    initial begin
 table22[321] = 13'h1b2d; table22[322] = 13'h1b08; table22[323] = 13'h1ae4; table22[324] = 13'h1abf; table22[325] = 13'h1a99; table22[326] = 13'h1a73;
 table22[327] = 13'h1a4d; table22[328] = 13'h1a26; table22[329] = 13'h19ff; table22[330] = 13'h19d8; table22[331] = 13'h19b0; table22[332] = 13'h1988;
 table22[333] = 13'h195f; table22[334] = 13'h1937; table22[335] = 13'h190d; table22[336] = 13'h18e4; table22[337] = 13'h18ba; table22[338] = 13'h188f;
 table22[339] = 13'h1865; table22[340] = 13'h183a; table22[341] = 13'h180e; table22[342] = 13'h17e3; table22[343] = 13'h17b7; table22[344] = 13'h178b;
 table22[345] = 13'h175e; table22[346] = 13'h1732; table22[347] = 13'h1705; table22[348] = 13'h16d7; table22[349] = 13'h16aa; table22[350] = 13'h167c;
 table22[351] = 13'h164e; table22[352] = 13'h161f; table22[353] = 13'h15f1; table22[354] = 13'h15c2; table22[355] = 13'h1593; table22[356] = 13'h1564;
 table22[357] = 13'h1534; table22[358] = 13'h1505; table22[359] = 13'h14d5; table22[360] = 13'h14a5; table22[361] = 13'h1475; table22[362] = 13'h1444;
 table22[363] = 13'h1414; table22[364] = 13'h13e3; table22[365] = 13'h13b2; table22[366] = 13'h1381; table22[367] = 13'h1350; table22[368] = 13'h131f;
 table22[369] = 13'h12ee; table22[370] = 13'h12bc; table22[371] = 13'h128b; table22[372] = 13'h1259; table22[373] = 13'h1227; table22[374] = 13'h11f5;
 table22[375] = 13'h11c3; table22[376] = 13'h1191; table22[377] = 13'h115f; table22[378] = 13'h112d; table22[379] = 13'h10fb; table22[380] = 13'h10c9;
 table22[381] = 13'h1097; table22[382] = 13'h1065; table22[383] = 13'h1032; table22[384] = 13'h1000; table22[385] = 13'hfce; table22[386] = 13'hf9b;
 table22[387] = 13'hf69; table22[388] = 13'hf37; table22[389] = 13'hf05; table22[390] = 13'hed3; table22[391] = 13'hea1; table22[392] = 13'he6f;
 table22[393] = 13'he3d; table22[394] = 13'he0b; table22[395] = 13'hdd9; table22[396] = 13'hda7; table22[397] = 13'hd75; table22[398] = 13'hd44;
 table22[399] = 13'hd12; table22[400] = 13'hce1; table22[401] = 13'hcb0; table22[402] = 13'hc7f; table22[403] = 13'hc4e; table22[404] = 13'hc1d;
 table22[405] = 13'hbec; table22[406] = 13'hbbc; table22[407] = 13'hb8b; table22[408] = 13'hb5b; table22[409] = 13'hb2b; table22[410] = 13'hafb;
 table22[411] = 13'hacc; table22[412] = 13'ha9c; table22[413] = 13'ha6d; table22[414] = 13'ha3e; table22[415] = 13'ha0f; table22[416] = 13'h9e1;
 table22[417] = 13'h9b2; table22[418] = 13'h984; table22[419] = 13'h956; table22[420] = 13'h929; table22[421] = 13'h8fb; table22[422] = 13'h8ce;
 table22[423] = 13'h8a2; table22[424] = 13'h875; table22[425] = 13'h849; table22[426] = 13'h81d; table22[427] = 13'h7f2; table22[428] = 13'h7c6;
 table22[429] = 13'h79b; table22[430] = 13'h771; table22[431] = 13'h746; table22[432] = 13'h71c; table22[433] = 13'h6f3; table22[434] = 13'h6c9;
 table22[435] = 13'h6a1; table22[436] = 13'h678; table22[437] = 13'h650; table22[438] = 13'h628; table22[439] = 13'h601; table22[440] = 13'h5da;
 table22[441] = 13'h5b3; table22[442] = 13'h58d; table22[443] = 13'h567; table22[444] = 13'h541; table22[445] = 13'h51c; table22[446] = 13'h4f8;
 table22[447] = 13'h4d3; table22[448] = 13'h4b0; table22[449] = 13'h48c; table22[450] = 13'h469; table22[451] = 13'h447; table22[452] = 13'h425;
 table22[453] = 13'h404; table22[454] = 13'h3e2; table22[455] = 13'h3c2; table22[456] = 13'h3a2; table22[457] = 13'h382; table22[458] = 13'h363;
 table22[459] = 13'h344; table22[460] = 13'h326; table22[461] = 13'h308; table22[462] = 13'h2eb; table22[463] = 13'h2ce; table22[464] = 13'h2b2;
 table22[465] = 13'h297; table22[466] = 13'h27b; table22[467] = 13'h261; table22[468] = 13'h247; table22[469] = 13'h22d; table22[470] = 13'h214;
 table22[471] = 13'h1fc; table22[472] = 13'h1e4; table22[473] = 13'h1cc; table22[474] = 13'h1b5; table22[475] = 13'h19f; table22[476] = 13'h189;
 table22[477] = 13'h174; table22[478] = 13'h15f; table22[479] = 13'h14b; table22[480] = 13'h138; table22[481] = 13'h125; table22[482] = 13'h112;
 table22[483] = 13'h101; table22[484] = 13'hef; table22[485] = 13'hdf; table22[486] = 13'hcf; table22[487] = 13'hbf; table22[488] = 13'hb0;
 table22[489] = 13'ha2; table22[490] = 13'h94; table22[491] = 13'h87; table22[492] = 13'h7b; table22[493] = 13'h6f; table22[494] = 13'h64;
 table22[495] = 13'h59; table22[496] = 13'h4f; table22[497] = 13'h45; table22[498] = 13'h3c; table22[499] = 13'h34; table22[500] = 13'h2c;
 table22[501] = 13'h25; table22[502] = 13'h1f; table22[503] = 13'h19; table22[504] = 13'h14; table22[505] = 13'hf; table22[506] = 13'hb;
 table22[507] = 13'h8; table22[508] = 13'h5; table22[509] = 13'h3; table22[510] = 13'h1; table22[511] = 13'h0; table22[0] = 13'h0;
 table22[1] = 13'h0; table22[2] = 13'h1; table22[3] = 13'h3; table22[4] = 13'h5; table22[5] = 13'h8; table22[6] = 13'hb;
 table22[7] = 13'hf; table22[8] = 13'h14; table22[9] = 13'h19; table22[10] = 13'h1f; table22[11] = 13'h25; table22[12] = 13'h2c;
 table22[13] = 13'h34; table22[14] = 13'h3c; table22[15] = 13'h45; table22[16] = 13'h4f; table22[17] = 13'h59; table22[18] = 13'h64;
 table22[19] = 13'h6f; table22[20] = 13'h7b; table22[21] = 13'h87; table22[22] = 13'h94; table22[23] = 13'ha2; table22[24] = 13'hb0;
 table22[25] = 13'hbf; table22[26] = 13'hcf; table22[27] = 13'hdf; table22[28] = 13'hef; table22[29] = 13'h101; table22[30] = 13'h112;
 table22[31] = 13'h125; table22[32] = 13'h138; table22[33] = 13'h14b; table22[34] = 13'h15f; table22[35] = 13'h174; table22[36] = 13'h189;
 table22[37] = 13'h19f; table22[38] = 13'h1b5; table22[39] = 13'h1cc; table22[40] = 13'h1e4; table22[41] = 13'h1fc; table22[42] = 13'h214;
 table22[43] = 13'h22d; table22[44] = 13'h247; table22[45] = 13'h261; table22[46] = 13'h27b; table22[47] = 13'h297; table22[48] = 13'h2b2;
 table22[49] = 13'h2ce; table22[50] = 13'h2eb; table22[51] = 13'h308; table22[52] = 13'h326; table22[53] = 13'h344; table22[54] = 13'h363;
 table22[55] = 13'h382; table22[56] = 13'h3a2; table22[57] = 13'h3c2; table22[58] = 13'h3e2; table22[59] = 13'h404; table22[60] = 13'h425;
 table22[61] = 13'h447; table22[62] = 13'h469; table22[63] = 13'h48c; table22[64] = 13'h4b0; table22[65] = 13'h4d3; table22[66] = 13'h4f8;
 table22[67] = 13'h51c; table22[68] = 13'h541; table22[69] = 13'h567; table22[70] = 13'h58d; table22[71] = 13'h5b3; table22[72] = 13'h5da;
 table22[73] = 13'h601; table22[74] = 13'h628; table22[75] = 13'h650; table22[76] = 13'h678; table22[77] = 13'h6a1; table22[78] = 13'h6c9;
 table22[79] = 13'h6f3; table22[80] = 13'h71c; table22[81] = 13'h746; table22[82] = 13'h771; table22[83] = 13'h79b; table22[84] = 13'h7c6;
 table22[85] = 13'h7f2; table22[86] = 13'h81d; table22[87] = 13'h849; table22[88] = 13'h875; table22[89] = 13'h8a2; table22[90] = 13'h8ce;
 table22[91] = 13'h8fb; table22[92] = 13'h929; table22[93] = 13'h956; table22[94] = 13'h984; table22[95] = 13'h9b2; table22[96] = 13'h9e1;
 table22[97] = 13'ha0f; table22[98] = 13'ha3e; table22[99] = 13'ha6d; table22[100] = 13'ha9c; table22[101] = 13'hacc; table22[102] = 13'hafb;
 table22[103] = 13'hb2b; table22[104] = 13'hb5b; table22[105] = 13'hb8b; table22[106] = 13'hbbc; table22[107] = 13'hbec; table22[108] = 13'hc1d;
 table22[109] = 13'hc4e; table22[110] = 13'hc7f; table22[111] = 13'hcb0; table22[112] = 13'hce1; table22[113] = 13'hd12; table22[114] = 13'hd44;
 table22[115] = 13'hd75; table22[116] = 13'hda7; table22[117] = 13'hdd9; table22[118] = 13'he0b; table22[119] = 13'he3d; table22[120] = 13'he6f;
 table22[121] = 13'hea1; table22[122] = 13'hed3; table22[123] = 13'hf05; table22[124] = 13'hf37; table22[125] = 13'hf69; table22[126] = 13'hf9b;
 table22[127] = 13'hfce; table22[128] = 13'h1000;
    end

    reg [12:0] table23 [0:511];
    initial begin
 table23[322] = 13'h1b08; table23[323] = 13'h1ae4; table23[324] = 13'h1abf; table23[325] = 13'h1a99; table23[326] = 13'h1a73; table23[327] = 13'h1a4d;
 table23[328] = 13'h1a26; table23[329] = 13'h19ff; table23[330] = 13'h19d8; table23[331] = 13'h19b0; table23[332] = 13'h1988; table23[333] = 13'h195f;
 table23[334] = 13'h1937; table23[335] = 13'h190d; table23[336] = 13'h18e4; table23[337] = 13'h18ba; table23[338] = 13'h188f; table23[339] = 13'h1865;
 table23[340] = 13'h183a; table23[341] = 13'h180e; table23[342] = 13'h17e3; table23[343] = 13'h17b7; table23[344] = 13'h178b; table23[345] = 13'h175e;
 table23[346] = 13'h1732; table23[347] = 13'h1705; table23[348] = 13'h16d7; table23[349] = 13'h16aa; table23[350] = 13'h167c; table23[351] = 13'h164e;
 table23[352] = 13'h161f; table23[353] = 13'h15f1; table23[354] = 13'h15c2; table23[355] = 13'h1593; table23[356] = 13'h1564; table23[357] = 13'h1534;
 table23[358] = 13'h1505; table23[359] = 13'h14d5; table23[360] = 13'h14a5; table23[361] = 13'h1475; table23[362] = 13'h1444; table23[363] = 13'h1414;
 table23[364] = 13'h13e3; table23[365] = 13'h13b2; table23[366] = 13'h1381; table23[367] = 13'h1350; table23[368] = 13'h131f; table23[369] = 13'h12ee;
 table23[370] = 13'h12bc; table23[371] = 13'h128b; table23[372] = 13'h1259; table23[373] = 13'h1227; table23[374] = 13'h11f5; table23[375] = 13'h11c3;
 table23[376] = 13'h1191; table23[377] = 13'h115f; table23[378] = 13'h112d; table23[379] = 13'h10fb; table23[380] = 13'h10c9; table23[381] = 13'h1097;
 table23[382] = 13'h1065; table23[383] = 13'h1032; table23[384] = 13'h1000; table23[385] = 13'hfce; table23[386] = 13'hf9b; table23[387] = 13'hf69;
 table23[388] = 13'hf37; table23[389] = 13'hf05; table23[390] = 13'hed3; table23[391] = 13'hea1; table23[392] = 13'he6f; table23[393] = 13'he3d;
 table23[394] = 13'he0b; table23[395] = 13'hdd9; table23[396] = 13'hda7; table23[397] = 13'hd75; table23[398] = 13'hd44; table23[399] = 13'hd12;
 table23[400] = 13'hce1; table23[401] = 13'hcb0; table23[402] = 13'hc7f; table23[403] = 13'hc4e; table23[404] = 13'hc1d; table23[405] = 13'hbec;
 table23[406] = 13'hbbc; table23[407] = 13'hb8b; table23[408] = 13'hb5b; table23[409] = 13'hb2b; table23[410] = 13'hafb; table23[411] = 13'hacc;
 table23[412] = 13'ha9c; table23[413] = 13'ha6d; table23[414] = 13'ha3e; table23[415] = 13'ha0f; table23[416] = 13'h9e1; table23[417] = 13'h9b2;
 table23[418] = 13'h984; table23[419] = 13'h956; table23[420] = 13'h929; table23[421] = 13'h8fb; table23[422] = 13'h8ce; table23[423] = 13'h8a2;
 table23[424] = 13'h875; table23[425] = 13'h849; table23[426] = 13'h81d; table23[427] = 13'h7f2; table23[428] = 13'h7c6; table23[429] = 13'h79b;
 table23[430] = 13'h771; table23[431] = 13'h746; table23[432] = 13'h71c; table23[433] = 13'h6f3; table23[434] = 13'h6c9; table23[435] = 13'h6a1;
 table23[436] = 13'h678; table23[437] = 13'h650; table23[438] = 13'h628; table23[439] = 13'h601; table23[440] = 13'h5da; table23[441] = 13'h5b3;
 table23[442] = 13'h58d; table23[443] = 13'h567; table23[444] = 13'h541; table23[445] = 13'h51c; table23[446] = 13'h4f8; table23[447] = 13'h4d3;
 table23[448] = 13'h4b0; table23[449] = 13'h48c; table23[450] = 13'h469; table23[451] = 13'h447; table23[452] = 13'h425; table23[453] = 13'h404;
 table23[454] = 13'h3e2; table23[455] = 13'h3c2; table23[456] = 13'h3a2; table23[457] = 13'h382; table23[458] = 13'h363; table23[459] = 13'h344;
 table23[460] = 13'h326; table23[461] = 13'h308; table23[462] = 13'h2eb; table23[463] = 13'h2ce; table23[464] = 13'h2b2; table23[465] = 13'h297;
 table23[466] = 13'h27b; table23[467] = 13'h261; table23[468] = 13'h247; table23[469] = 13'h22d; table23[470] = 13'h214; table23[471] = 13'h1fc;
 table23[472] = 13'h1e4; table23[473] = 13'h1cc; table23[474] = 13'h1b5; table23[475] = 13'h19f; table23[476] = 13'h189; table23[477] = 13'h174;
 table23[478] = 13'h15f; table23[479] = 13'h14b; table23[480] = 13'h138; table23[481] = 13'h125; table23[482] = 13'h112; table23[483] = 13'h101;
 table23[484] = 13'hef; table23[485] = 13'hdf; table23[486] = 13'hcf; table23[487] = 13'hbf; table23[488] = 13'hb0; table23[489] = 13'ha2;
 table23[490] = 13'h94; table23[491] = 13'h87; table23[492] = 13'h7b; table23[493] = 13'h6f; table23[494] = 13'h64; table23[495] = 13'h59;
 table23[496] = 13'h4f; table23[497] = 13'h45; table23[498] = 13'h3c; table23[499] = 13'h34; table23[500] = 13'h2c; table23[501] = 13'h25;
 table23[502] = 13'h1f; table23[503] = 13'h19; table23[504] = 13'h14; table23[505] = 13'hf; table23[506] = 13'hb; table23[507] = 13'h8;
 table23[508] = 13'h5; table23[509] = 13'h3; table23[510] = 13'h1; table23[511] = 13'h0; table23[0] = 13'h0; table23[1] = 13'h0;
 table23[2] = 13'h1; table23[3] = 13'h3; table23[4] = 13'h5; table23[5] = 13'h8; table23[6] = 13'hb; table23[7] = 13'hf;
 table23[8] = 13'h14; table23[9] = 13'h19; table23[10] = 13'h1f; table23[11] = 13'h25; table23[12] = 13'h2c; table23[13] = 13'h34;
 table23[14] = 13'h3c; table23[15] = 13'h45; table23[16] = 13'h4f; table23[17] = 13'h59; table23[18] = 13'h64; table23[19] = 13'h6f;
 table23[20] = 13'h7b; table23[21] = 13'h87; table23[22] = 13'h94; table23[23] = 13'ha2; table23[24] = 13'hb0; table23[25] = 13'hbf;
 table23[26] = 13'hcf; table23[27] = 13'hdf; table23[28] = 13'hef; table23[29] = 13'h101; table23[30] = 13'h112; table23[31] = 13'h125;
 table23[32] = 13'h138; table23[33] = 13'h14b; table23[34] = 13'h15f; table23[35] = 13'h174; table23[36] = 13'h189; table23[37] = 13'h19f;
 table23[38] = 13'h1b5; table23[39] = 13'h1cc; table23[40] = 13'h1e4; table23[41] = 13'h1fc; table23[42] = 13'h214; table23[43] = 13'h22d;
 table23[44] = 13'h247; table23[45] = 13'h261; table23[46] = 13'h27b; table23[47] = 13'h297; table23[48] = 13'h2b2; table23[49] = 13'h2ce;
 table23[50] = 13'h2eb; table23[51] = 13'h308; table23[52] = 13'h326; table23[53] = 13'h344; table23[54] = 13'h363; table23[55] = 13'h382;
 table23[56] = 13'h3a2; table23[57] = 13'h3c2; table23[58] = 13'h3e2; table23[59] = 13'h404; table23[60] = 13'h425; table23[61] = 13'h447;
 table23[62] = 13'h469; table23[63] = 13'h48c; table23[64] = 13'h4b0; table23[65] = 13'h4d3; table23[66] = 13'h4f8; table23[67] = 13'h51c;
 table23[68] = 13'h541; table23[69] = 13'h567; table23[70] = 13'h58d; table23[71] = 13'h5b3; table23[72] = 13'h5da; table23[73] = 13'h601;
 table23[74] = 13'h628; table23[75] = 13'h650; table23[76] = 13'h678; table23[77] = 13'h6a1; table23[78] = 13'h6c9; table23[79] = 13'h6f3;
 table23[80] = 13'h71c; table23[81] = 13'h746; table23[82] = 13'h771; table23[83] = 13'h79b; table23[84] = 13'h7c6; table23[85] = 13'h7f2;
 table23[86] = 13'h81d; table23[87] = 13'h849; table23[88] = 13'h875; table23[89] = 13'h8a2; table23[90] = 13'h8ce; table23[91] = 13'h8fb;
 table23[92] = 13'h929; table23[93] = 13'h956; table23[94] = 13'h984; table23[95] = 13'h9b2; table23[96] = 13'h9e1; table23[97] = 13'ha0f;
 table23[98] = 13'ha3e; table23[99] = 13'ha6d; table23[100] = 13'ha9c; table23[101] = 13'hacc; table23[102] = 13'hafb; table23[103] = 13'hb2b;
 table23[104] = 13'hb5b; table23[105] = 13'hb8b; table23[106] = 13'hbbc; table23[107] = 13'hbec; table23[108] = 13'hc1d; table23[109] = 13'hc4e;
 table23[110] = 13'hc7f; table23[111] = 13'hcb0; table23[112] = 13'hce1; table23[113] = 13'hd12; table23[114] = 13'hd44; table23[115] = 13'hd75;
 table23[116] = 13'hda7; table23[117] = 13'hdd9; table23[118] = 13'he0b; table23[119] = 13'he3d; table23[120] = 13'he6f; table23[121] = 13'hea1;
 table23[122] = 13'hed3; table23[123] = 13'hf05; table23[124] = 13'hf37; table23[125] = 13'hf69; table23[126] = 13'hf9b; table23[127] = 13'hfce;
 table23[128] = 13'h1000; table23[129] = 13'h1032;
    end

    reg [10:0] v219;
    reg [11:0] v220;
    reg [10:0] v225;
    reg [10:0] v226;
    reg [10:0] v228;
    reg [10:0] v229;
    reg [10:0] v231;
    reg [14:0] v235;
    reg [15:0] v236;
    reg [10:0] v250;
    reg [9:0] v251;
    reg [11:0] v253;
    reg [10:0] v254;
    reg [14:0] v257;
    reg [12:0] v258;
    reg [10:0] v271;
    reg [10:0] v272;
    reg [11:0] v274;
    reg [10:0] v275;
    reg [11:0] v277;
    reg [11:0] v279;
    reg [13:0] v283;
    reg [15:0] v284;
    reg [11:0] v298;
    reg [10:0] v299;
    reg [10:0] v301;
    reg [10:0] v302;
    reg [13:0] v306;
    reg [13:0] v307;
    reg [10:0] v322;
    reg [11:0] v323;
    reg [12:0] v325;
    reg [10:0] v326;
    reg [0:0] v334;
    reg [0:0] v335;
    reg [7:0] v341;
    reg [7:0] v342;
    reg [10:0] v347;
    reg [11:0] v348;
    reg [12:0] v350;
    reg [7:0] v360;
    reg [7:0] v361;
    reg [0:0] v362;
    reg [9:0] v369;
    reg [12:0] v371;
    reg [7:0] v382;
    reg [7:0] v383;
    reg [0:0] v384;
    reg [6:0] v391;
    reg [6:0] v392;
    reg [13:0] v397;
    reg [13:0] v399;
    reg [12:0] v402;
    reg [12:0] v404;
    reg [7:0] v407;
    reg [7:0] v408;
    reg [14:0] v411;
    reg [21:0] v415;
    reg [14:0] v416;
    reg [1:0] v422;
    reg [0:0] v425;
    reg [13:0] v428;
    reg [14:0] v430;
    reg [14:0] v431;
    reg [14:0] v432;
    reg [14:0] v433;
    reg [14:0] v434;
    reg [14:0] v435;
    reg [14:0] v436;
    reg [14:0] v438;
    reg [14:0] v439;
    reg [14:0] v440;
    reg [14:0] v441;
    reg [14:0] v442;
    reg [14:0] v443;
    reg [14:0] v444;
    reg [14:0] v446;
    reg [14:0] v447;
    reg [14:0] v448;
    reg [14:0] v449;
    reg [14:0] v450;
    reg [14:0] v451;
    reg [14:0] v452;
    reg [14:0] v454;
    reg [14:0] v455;
    reg [14:0] v456;
    reg [14:0] v457;
    reg [14:0] v458;
    reg [14:0] v459;
    reg [14:0] v460;
    reg [13:0] v470;
    reg [0:0] v471;
    reg [0:0] v472;
    reg [0:0] v473;
    reg [0:0] v474;
    wire [13:0] v0 = met_pt;
    wire [13:0] v1 = electron1_pt;
    wire [13:0] v2 = electron2_pt;
    wire [13:0] v3 = electron3_pt;
    wire [13:0] v4 = electron4_pt;
    wire [13:0] v5 = muon1_pt;
    wire [13:0] v6 = muon2_pt;
    wire [13:0] v7 = muon3_pt;
    wire [13:0] v8 = muon4_pt;
    wire [13:0] v9 = jet1_pt;
    wire [13:0] v10 = jet2_pt;
    wire [13:0] v11 = jet3_pt;
    wire [13:0] v12 = jet4_pt;
    wire [13:0] v13 = jet5_pt;
    wire [13:0] v14 = jet6_pt;
    wire [13:0] v15 = jet7_pt;
    wire [14:0] v16 = threshold0;
    wire [14:0] v17 = threshold1;
    wire [14:0] v18 = threshold2;
    wire [14:0] v19 = threshold3;
    wire [5:0] v22 = v0[5:0];
    wire [2:0] v23;
    qae_embedded_trigger_table0 read_v23 (v22, v23);
    wire [5:0] v24 = v0[11:6];
    wire [3:0] v25;
    qae_embedded_trigger_table1 read_v25 (v24, v25);
    wire [7:0] v26 = v0[13:6];
    wire [0:0] v27 = |v26;
    wire [3:0] v28 = v27 ? v25 : {1'h0, v23};
    wire [1:0] v29 = v0[13:12];
    wire [3:0] v30;
    qae_embedded_trigger_table2 read_v30 (v29, v30);
    wire [0:0] v31 = |v29;
    wire [3:0] v32 = v31 ? v30 : v28;
    wire [5:0] v33 = v1[5:0];
    wire [2:0] v34;
    qae_embedded_trigger_table0 read_v34 (v33, v34);
    wire [5:0] v35 = v1[11:6];
    wire [3:0] v36;
    qae_embedded_trigger_table1 read_v36 (v35, v36);
    wire [7:0] v37 = v1[13:6];
    wire [0:0] v38 = |v37;
    wire [3:0] v39 = v38 ? v36 : {1'h0, v34};
    wire [1:0] v40 = v1[13:12];
    wire [3:0] v41;
    qae_embedded_trigger_table2 read_v41 (v40, v41);
    wire [0:0] v42 = |v40;
    wire [3:0] v43 = v42 ? v41 : v39;
    wire [5:0] v44 = v2[5:0];
    wire [2:0] v45;
    qae_embedded_trigger_table0 read_v45 (v44, v45);
    wire [5:0] v46 = v2[11:6];
    wire [3:0] v47;
    qae_embedded_trigger_table1 read_v47 (v46, v47);
    wire [7:0] v48 = v2[13:6];
    wire [0:0] v49 = |v48;
    wire [3:0] v50 = v49 ? v47 : {1'h0, v45};
    wire [1:0] v51 = v2[13:12];
    wire [3:0] v52;
    qae_embedded_trigger_table2 read_v52 (v51, v52);
    wire [0:0] v53 = |v51;
    wire [3:0] v54 = v53 ? v52 : v50;
    wire [5:0] v55 = v3[5:0];
    wire [2:0] v56;
    qae_embedded_trigger_table0 read_v56 (v55, v56);
    wire [5:0] v57 = v3[11:6];
    wire [3:0] v58;
    qae_embedded_trigger_table1 read_v58 (v57, v58);
    wire [7:0] v59 = v3[13:6];
    wire [0:0] v60 = |v59;
    wire [3:0] v61 = v60 ? v58 : {1'h0, v56};
    wire [1:0] v62 = v3[13:12];
    wire [3:0] v63;
    qae_embedded_trigger_table2 read_v63 (v62, v63);
    wire [0:0] v64 = |v62;
    wire [3:0] v65 = v64 ? v63 : v61;
    wire [5:0] v66 = v4[5:0];
    wire [2:0] v67;
    qae_embedded_trigger_table0 read_v67 (v66, v67);
    wire [5:0] v68 = v4[11:6];
    wire [3:0] v69;
    qae_embedded_trigger_table1 read_v69 (v68, v69);
    wire [7:0] v70 = v4[13:6];
    wire [0:0] v71 = |v70;
    wire [3:0] v72 = v71 ? v69 : {1'h0, v67};
    wire [1:0] v73 = v4[13:12];
    wire [3:0] v74;
    qae_embedded_trigger_table2 read_v74 (v73, v74);
    wire [0:0] v75 = |v73;
    wire [3:0] v76 = v75 ? v74 : v72;
    wire [5:0] v77 = v5[5:0];
    wire [2:0] v78;
    qae_embedded_trigger_table0 read_v78 (v77, v78);
    wire [5:0] v79 = v5[11:6];
    wire [3:0] v80;
    qae_embedded_trigger_table1 read_v80 (v79, v80);
    wire [7:0] v81 = v5[13:6];
    wire [0:0] v82 = |v81;
    wire [3:0] v83 = v82 ? v80 : {1'h0, v78};
    wire [1:0] v84 = v5[13:12];
    wire [3:0] v85;
    qae_embedded_trigger_table2 read_v85 (v84, v85);
    wire [0:0] v86 = |v84;
    wire [3:0] v87 = v86 ? v85 : v83;
    wire [5:0] v88 = v6[5:0];
    wire [2:0] v89;
    qae_embedded_trigger_table0 read_v89 (v88, v89);
    wire [5:0] v90 = v6[11:6];
    wire [3:0] v91;
    qae_embedded_trigger_table1 read_v91 (v90, v91);
    wire [7:0] v92 = v6[13:6];
    wire [0:0] v93 = |v92;
    wire [3:0] v94 = v93 ? v91 : {1'h0, v89};
    wire [1:0] v95 = v6[13:12];
    wire [3:0] v96;
    qae_embedded_trigger_table2 read_v96 (v95, v96);
    wire [0:0] v97 = |v95;
    wire [3:0] v98 = v97 ? v96 : v94;
    wire [5:0] v99 = v7[5:0];
    wire [2:0] v100;
    qae_embedded_trigger_table0 read_v100 (v99, v100);
    wire [5:0] v101 = v7[11:6];
    wire [3:0] v102;
    qae_embedded_trigger_table1 read_v102 (v101, v102);
    wire [7:0] v103 = v7[13:6];
    wire [0:0] v104 = |v103;
    wire [3:0] v105 = v104 ? v102 : {1'h0, v100};
    wire [1:0] v106 = v7[13:12];
    wire [3:0] v107;
    qae_embedded_trigger_table2 read_v107 (v106, v107);
    wire [0:0] v108 = |v106;
    wire [3:0] v109 = v108 ? v107 : v105;
    wire [5:0] v110 = v8[5:0];
    wire [2:0] v111;
    qae_embedded_trigger_table0 read_v111 (v110, v111);
    wire [5:0] v112 = v8[11:6];
    wire [3:0] v113;
    qae_embedded_trigger_table1 read_v113 (v112, v113);
    wire [7:0] v114 = v8[13:6];
    wire [0:0] v115 = |v114;
    wire [3:0] v116 = v115 ? v113 : {1'h0, v111};
    wire [1:0] v117 = v8[13:12];
    wire [3:0] v118;
    qae_embedded_trigger_table2 read_v118 (v117, v118);
    wire [0:0] v119 = |v117;
    wire [3:0] v120 = v119 ? v118 : v116;
    wire [5:0] v121 = v9[5:0];
    wire [2:0] v122;
    qae_embedded_trigger_table0 read_v122 (v121, v122);
    wire [5:0] v123 = v9[11:6];
    wire [3:0] v124;
    qae_embedded_trigger_table1 read_v124 (v123, v124);
    wire [7:0] v125 = v9[13:6];
    wire [0:0] v126 = |v125;
    wire [3:0] v127 = v126 ? v124 : {1'h0, v122};
    wire [1:0] v128 = v9[13:12];
    wire [3:0] v129;
    qae_embedded_trigger_table2 read_v129 (v128, v129);
    wire [0:0] v130 = |v128;
    wire [3:0] v131 = v130 ? v129 : v127;
    wire [5:0] v132 = v10[5:0];
    wire [2:0] v133;
    qae_embedded_trigger_table0 read_v133 (v132, v133);
    wire [5:0] v134 = v10[11:6];
    wire [3:0] v135;
    qae_embedded_trigger_table1 read_v135 (v134, v135);
    wire [7:0] v136 = v10[13:6];
    wire [0:0] v137 = |v136;
    wire [3:0] v138 = v137 ? v135 : {1'h0, v133};
    wire [1:0] v139 = v10[13:12];
    wire [3:0] v140;
    qae_embedded_trigger_table2 read_v140 (v139, v140);
    wire [0:0] v141 = |v139;
    wire [3:0] v142 = v141 ? v140 : v138;
    wire [5:0] v143 = v11[5:0];
    wire [2:0] v144;
    qae_embedded_trigger_table0 read_v144 (v143, v144);
    wire [5:0] v145 = v11[11:6];
    wire [3:0] v146;
    qae_embedded_trigger_table1 read_v146 (v145, v146);
    wire [7:0] v147 = v11[13:6];
    wire [0:0] v148 = |v147;
    wire [3:0] v149 = v148 ? v146 : {1'h0, v144};
    wire [1:0] v150 = v11[13:12];
    wire [3:0] v151;
    qae_embedded_trigger_table2 read_v151 (v150, v151);
    wire [0:0] v152 = |v150;
    wire [3:0] v153 = v152 ? v151 : v149;
    wire [5:0] v154 = v12[5:0];
    wire [2:0] v155;
    qae_embedded_trigger_table0 read_v155 (v154, v155);
    wire [5:0] v156 = v12[11:6];
    wire [3:0] v157;
    qae_embedded_trigger_table1 read_v157 (v156, v157);
    wire [7:0] v158 = v12[13:6];
    wire [0:0] v159 = |v158;
    wire [3:0] v160 = v159 ? v157 : {1'h0, v155};
    wire [1:0] v161 = v12[13:12];
    wire [3:0] v162;
    qae_embedded_trigger_table2 read_v162 (v161, v162);
    wire [0:0] v163 = |v161;
    wire [3:0] v164 = v163 ? v162 : v160;
    wire [5:0] v165 = v13[5:0];
    wire [2:0] v166;
    qae_embedded_trigger_table0 read_v166 (v165, v166);
    wire [5:0] v167 = v13[11:6];
    wire [3:0] v168;
    qae_embedded_trigger_table1 read_v168 (v167, v168);
    wire [7:0] v169 = v13[13:6];
    wire [0:0] v170 = |v169;
    wire [3:0] v171 = v170 ? v168 : {1'h0, v166};
    wire [1:0] v172 = v13[13:12];
    wire [3:0] v173;
    qae_embedded_trigger_table2 read_v173 (v172, v173);
    wire [0:0] v174 = |v172;
    wire [3:0] v175 = v174 ? v173 : v171;
    wire [5:0] v176 = v14[5:0];
    wire [2:0] v177;
    qae_embedded_trigger_table0 read_v177 (v176, v177);
    wire [5:0] v178 = v14[11:6];
    wire [3:0] v179;
    qae_embedded_trigger_table1 read_v179 (v178, v179);
    wire [7:0] v180 = v14[13:6];
    wire [0:0] v181 = |v180;
    wire [3:0] v182 = v181 ? v179 : {1'h0, v177};
    wire [1:0] v183 = v14[13:12];
    wire [3:0] v184;
    qae_embedded_trigger_table2 read_v184 (v183, v184);
    wire [0:0] v185 = |v183;
    wire [3:0] v186 = v185 ? v184 : v182;
    wire [5:0] v187 = v15[5:0];
    wire [2:0] v188;
    qae_embedded_trigger_table0 read_v188 (v187, v188);
    wire [5:0] v189 = v15[11:6];
    wire [3:0] v190;
    qae_embedded_trigger_table1 read_v190 (v189, v190);
    wire [7:0] v191 = v15[13:6];
    wire [0:0] v192 = |v191;
    wire [3:0] v193 = v192 ? v190 : {1'h0, v188};
    wire [1:0] v194 = v15[13:12];
    wire [3:0] v195;
    qae_embedded_trigger_table2 read_v195 (v194, v195);
    wire [0:0] v196 = |v194;
    wire [3:0] v197 = v196 ? v195 : v193;
    wire [9:0] v198 = table3[v32];
    wire [9:0] v199 = table4[v43];
    wire [9:0] v200 = table5[v54];
    wire [9:0] v201 = table6[v65];
    wire [9:0] v202 = table7[v76];
    wire [9:0] v203 = table8[v87];
    wire [9:0] v204 = table9[v98];
    wire [9:0] v205 = table10[v109];
    wire [9:0] v206 = table11[v120];
    wire [9:0] v207 = table12[v131];
    wire [9:0] v208 = table13[v142];
    wire [9:0] v209 = table14[v153];
    wire [9:0] v210 = table15[v164];
    wire [9:0] v211 = table16[v175];
    wire [9:0] v212 = table17[v186];
    wire [9:0] v213 = table18[v197];
    wire [11:0] v214 = {({2'h0, v208[9:1]} + {1'h0, v207}), v208[0:0]};
    wire [10:0] v215 = ({1'h0, v211} + {1'h0, v213});
    wire [10:0] v216 = ({1'h0, v206} + {1'h0, v212});
    wire [10:0] v217 = ({1'h0, v201} + {1'h0, v210});
    wire [10:0] v218 = ({1'h0, v201} + {1'h0, v209});
    wire [12:0] v221 = ({2'h0, v219} + {1'h0, v220});
    wire [10:0] v222 = ({1'h0, v200} + {1'h0, v204});
    wire [10:0] v223 = (11'h1 + {1'h0, v205});
    wire [10:0] v224 = ({1'h0, v205} - {1'h0, v213});
    wire [11:0] v227 = ({1'h0, v225} - {1'h0, v226});
    wire [11:0] v230 = ({1'h0, v228} - {1'h0, v229});
    wire [12:0] v232 = ({{2{v231[10]}}, v231} - {2'h0, v225});
    wire [15:0] v233 = {({{4{v227[11]}}, v227[11:3]} + {2'h0, v226}), v227[2:0]};
    wire [14:0] v234 = {({{3{v230[11]}}, v230[11:2]} + v232), v230[1:0]};
    wire [15:0] v237 = ({{1{v235[14]}}, v235} + v236);
    wire [14:0] v238 = v237[15:1];
    wire [0:0] v239 = v238[14:14];
    wire [4:0] v240 = v238[14:10];
    wire [0:0] v241 = |v240;
    wire [9:0] v243 = v239 ? 10'h0 : 10'h3ff;
    wire [9:0] v244 = v238[9:0];
    wire [9:0] v245 = v241 ? v243 : v244;
    wire [11:0] v247 = {(11'ha + {1'h0, v202}), 1'h1};
    wire [10:0] v248 = ({1'h0, v206} - {1'h0, v205});
    wire [10:0] v249 = ({1'h0, v210} + {1'h0, v209});
    wire [12:0] v252 = {({{2{v250[10]}}, v250[10:1]} + {2'h0, v251}), v250[0:0]};
    wire [12:0] v255 = {({1'h0, v253[11:1]} - {1'h0, v254}), v253[0:0]};
    wire [14:0] v256 = {({{2{v255[12]}}, v255[12:2]} - {1'h0, v220}), v255[1:0]};
    wire [15:0] v259 = {({{1{v257[14]}}, v257[14:1]} + {{2{v258[12]}}, v258}), v257[0:0]};
    wire [0:0] v260 = v259[15:15];
    wire [5:0] v261 = v259[15:10];
    wire [0:0] v262 = |v261;
    wire [9:0] v263 = v260 ? 10'h0 : 10'h3ff;
    wire [9:0] v264 = v259[9:0];
    wire [9:0] v265 = v262 ? v263 : v264;
    wire [10:0] v266 = ({1'h0, v213} + {1'h0, v208});
    wire [11:0] v267 = {({2'h0, v200[9:1]} - {1'h0, v211}), v200[0:0]};
    wire [10:0] v268 = ({1'h0, v199} + {1'h0, v207});
    wire [11:0] v269 = {({2'h0, v198[9:1]} - {1'h0, v200}), v198[0:0]};
    wire [11:0] v270 = {({2'h0, v209[9:1]} + {1'h0, v208}), v209[0:0]};
    wire [12:0] v273 = {({2'h0, v271[10:1]} + {1'h0, v272}), v271[0:0]};
    wire [13:0] v276 = {({{2{v274[11]}}, v274[11:1]} + {2'h0, v275}), v274[0:0]};
    wire [14:0] v278 = {({{3{v277[11]}}, v277[11:2]} + {2'h0, v272}), v277[1:0]};
    wire [12:0] v280 = {({1'h0, v279[11:1]} + {1'h0, v229}), v279[0:0]};
    wire [13:0] v281 = (v276 - {1'h0, v273});
    wire [15:0] v282 = {({{1{v278[14]}}, v278[14:1]} + {2'h0, v280}), v278[0:0]};
    wire [16:0] v285 = {({{3{v283[13]}}, v283[13:1]} + v284), v283[0:0]};
    wire [15:0] v286 = v285[16:1];
    wire [0:0] v287 = v286[15:15];
    wire [5:0] v288 = v286[15:10];
    wire [0:0] v289 = |v288;
    wire [9:0] v290 = v287 ? 10'h0 : 10'h3ff;
    wire [9:0] v291 = v286[9:0];
    wire [9:0] v292 = v289 ? v290 : v291;
    wire [11:0] v294 = (12'hfe7 - {2'h0, v198});
    wire [10:0] v295 = ({1'h0, v199} + {1'h0, v204});
    wire [10:0] v296 = ({1'h0, v203} + {1'h0, v198});
    wire [10:0] v297 = ({1'h0, v200} + {1'h0, v206});
    wire [12:0] v300 = {({{1{v298[11]}}, v298[11:1]} + {1'h0, v299}), v298[0:0]};
    wire [11:0] v303 = ({1'h0, v301} + {1'h0, v302});
    wire [13:0] v304 = ({{1{v300[12]}}, v300} - {1'h0, v221});
    wire [13:0] v305 = ({2'h0, v303} + {1'h0, v221});
    wire [16:0] v308 = {({{3{v306[13]}}, v306[13:2]} + {1'h0, v307}), v306[1:0]};
    wire [15:0] v309 = v308[16:1];
    wire [0:0] v310 = v309[15:15];
    wire [5:0] v311 = v309[15:10];
    wire [0:0] v312 = |v311;
    wire [9:0] v313 = v310 ? 10'h0 : 10'h3ff;
    wire [9:0] v314 = v309[9:0];
    wire [9:0] v315 = v312 ? v313 : v314;
    wire [12:0] v316 = {({3'h0, v245[9:2]} + {1'h0, v292}), v245[1:0]};
    wire [11:0] v317 = {({2'h0, v292[9:1]} + {1'h0, v315}), v292[0:0]};
    wire [10:0] v319 = {({1'h0, v265[9:1]} + 10'h35), v265[0:0]};
    wire [11:0] v320 = {({2'h0, v292[9:1]} - {1'h0, v315}), v292[0:0]};
    wire [10:0] v321 = ({1'h0, v245} + {1'h0, v265});
    wire [12:0] v324 = ({2'h0, v322} + {{1{v323[11]}}, v323});
    wire [14:0] v327 = {({2'h0, v325[12:3]} - {1'h0, v326}), v325[2:0]};
    wire [14:0] v328 = ({{2{v324[12]}}, v324} + v327);
    wire [9:0] v329 = v328[14:5];
    wire [0:0] v330 = v329[9:9];
    wire [2:0] v331 = v329[9:7];
    wire [0:0] v332 = &v331;
    wire [0:0] v333 = |v331;
    wire [0:0] v336 = v335 ? 1'h0 : v334;
    wire [7:0] v339 = v330 ? 8'h80 : 8'h7f;
    wire [7:0] v340 = v329[7:0];
    wire [7:0] v343 = v336 ? v341 : v342;
    wire [10:0] v345 = (11'h7ed + {1'h0, v265});
    wire [12:0] v346 = {({3'h0, v315[9:2]} - {1'h0, v265}), v315[1:0]};
    wire [13:0] v349 = {({{3{v347[10]}}, v347[10:1]} + {1'h0, v348}), v347[0:0]};
    wire [13:0] v351 = ({{1{v350[12]}}, v350} + v349);
    wire [9:0] v352 = v351[13:4];
    wire [0:0] v353 = v352[9:9];
    wire [2:0] v354 = v352[9:7];
    wire [0:0] v355 = &v354;
    wire [0:0] v356 = |v354;
    wire [0:0] v357 = v355 ? 1'h0 : v356;
    wire [7:0] v358 = v353 ? 8'h80 : 8'h7f;
    wire [7:0] v359 = v352[7:0];
    wire [7:0] v363 = v362 ? v360 : v361;
    wire [10:0] v365 = (11'h1c - {1'h0, v292});
    wire [6:0] v366 = v365[10:4];
    wire [12:0] v368 = {(11'h7fd + {1'h0, v265}), 2'h3};
    wire [12:0] v370 = {({1'h0, v348[11:2]} - {1'h0, v369}), v348[1:0]};
    wire [13:0] v372 = ({{1{v371[12]}}, v371} - {1'h0, v325});
    wire [14:0] v373 = ({{2{v370[12]}}, v370} + {{1{v372[13]}}, v372});
    wire [9:0] v374 = v373[14:5];
    wire [0:0] v375 = v374[9:9];
    wire [2:0] v376 = v374[9:7];
    wire [0:0] v377 = &v376;
    wire [0:0] v378 = |v376;
    wire [0:0] v379 = v377 ? 1'h0 : v378;
    wire [7:0] v380 = v375 ? 8'h80 : 8'h7f;
    wire [7:0] v381 = v374[7:0];
    wire [7:0] v385 = v384 ? v382 : v383;
    wire [8:0] v386 = ({{1{v343[7]}}, v343} + {{1{v363[7]}}, v363});
    wire [13:0] v387 = table19[v386];
    wire [8:0] v388 = ({{1{v343[7]}}, v343} - {{1{v363[7]}}, v363});
    wire [13:0] v389 = table20[v388];
    wire [13:0] v390 = table21[v385];
    wire [8:0] v393 = ({{2{v392[6]}}, v392} + {{1{v385[7]}}, v385});
    wire [12:0] v394 = table22[v393];
    wire [8:0] v395 = ({{2{v392[6]}}, v392} - {{1{v385[7]}}, v385});
    wire [12:0] v396 = table23[v395];
    wire [13:0] v398 = (14'h40 - v397);
    wire [14:0] v400 = ({{1{v398[13]}}, v398} - {1'h0, v399});
    wire [7:0] v401 = v400[14:7];
    wire [13:0] v403 = (14'h40 - {1'h0, v402});
    wire [14:0] v405 = ({{1{v403[13]}}, v403} - {2'h0, v404});
    wire [7:0] v406 = v405[14:7];
    wire [13:0] v409 = $signed(v407) * $signed(v408);
    wire [14:0] v410 = {({{1{v390[13]}}, v390[13:7]} + 8'h1), v390[6:0]};
    wire [21:0] v412 = {({{7{v411[14]}}, v411[14:8]} + {1'h0, v402}), v411[7:0]};
    wire [13:0] v413 = ({1'h0, v404} + v397);
    wire [14:0] v414 = ({1'h0, v399} + {1'h0, v413});
    wire [23:0] v417 = {({{2{v415[21]}}, v415[21:8]} + {1'h0, v416}), v415[7:0]};
    wire [23:0] v418 = {(v417[23:9] - {1'h0, v409}), v417[8:0]};
    wire [15:0] v419 = v418[23:8];
    wire [0:0] v420 = v419[15:15];
    wire [1:0] v421 = v419[15:14];
    wire [0:0] v423 = |v422;
    wire [13:0] v426 = v425 ? 14'h0 : 14'h3fff;
    wire [13:0] v427 = v419[13:0];
    wire [13:0] v429 = v423 ? v426 : v428;
    wire [15:0] v437 = ({2'h0, v429} - {1'h0, v436});
    wire [15:0] v445 = ({2'h0, v429} - {1'h0, v444});
    wire [15:0] v453 = ({2'h0, v429} - {1'h0, v452});
    wire [15:0] v461 = ({2'h0, v429} - {1'h0, v460});
    wire [0:0] v462 = v437[15:15];
    wire [0:0] v463 = ~v462;
    wire [0:0] v464 = v445[15:15];
    wire [0:0] v465 = ~v464;
    wire [0:0] v466 = v453[15:15];
    wire [0:0] v467 = ~v466;
    wire [0:0] v468 = v461[15:15];
    wire [0:0] v469 = ~v468;

    always @(posedge clk) v219 <= v218;
    always @(posedge clk) v220 <= v214;
    always @(posedge clk) v225 <= v216;
    always @(posedge clk) v226 <= v222;
    always @(posedge clk) v228 <= v223;
    always @(posedge clk) v229 <= v215;
    always @(posedge clk) v231 <= v224;
    always @(posedge clk) v235 <= v234;
    always @(posedge clk) v236 <= v233;
    always @(posedge clk) v250 <= v248;
    always @(posedge clk) v251 <= v201;
    always @(posedge clk) v253 <= v247;
    always @(posedge clk) v254 <= v249;
    always @(posedge clk) v257 <= v256;
    always @(posedge clk) v258 <= v252;
    always @(posedge clk) v271 <= v266;
    always @(posedge clk) v272 <= v217;
    always @(posedge clk) v274 <= v267;
    always @(posedge clk) v275 <= v268;
    always @(posedge clk) v277 <= v269;
    always @(posedge clk) v279 <= v270;
    always @(posedge clk) v283 <= v281;
    always @(posedge clk) v284 <= v282;
    always @(posedge clk) v298 <= v294;
    always @(posedge clk) v299 <= v295;
    always @(posedge clk) v301 <= v296;
    always @(posedge clk) v302 <= v297;
    always @(posedge clk) v306 <= v304;
    always @(posedge clk) v307 <= v305;
    always @(posedge clk) v322 <= v319;
    always @(posedge clk) v323 <= v320;
    always @(posedge clk) v325 <= v316;
    always @(posedge clk) v326 <= v321;
    always @(posedge clk) v334 <= v333;
    always @(posedge clk) v335 <= v332;
    always @(posedge clk) v341 <= v339;
    always @(posedge clk) v342 <= v340;
    always @(posedge clk) v347 <= v345;
    always @(posedge clk) v348 <= v317;
    always @(posedge clk) v350 <= v346;
    always @(posedge clk) v360 <= v358;
    always @(posedge clk) v361 <= v359;
    always @(posedge clk) v362 <= v357;
    always @(posedge clk) v369 <= v245;
    always @(posedge clk) v371 <= v368;
    always @(posedge clk) v382 <= v380;
    always @(posedge clk) v383 <= v381;
    always @(posedge clk) v384 <= v379;
    always @(posedge clk) v391 <= v366;
    always @(posedge clk) v392 <= v391;
    always @(posedge clk) v397 <= v387;
    always @(posedge clk) v399 <= v389;
    always @(posedge clk) v402 <= v394;
    always @(posedge clk) v404 <= v396;
    always @(posedge clk) v407 <= v401;
    always @(posedge clk) v408 <= v406;
    always @(posedge clk) v411 <= v410;
    always @(posedge clk) v415 <= v412;
    always @(posedge clk) v416 <= v414;
    always @(posedge clk) v422 <= v421;
    always @(posedge clk) v425 <= v420;
    always @(posedge clk) v428 <= v427;
    always @(posedge clk) v430 <= v16;
    always @(posedge clk) v431 <= v430;
    always @(posedge clk) v432 <= v431;
    always @(posedge clk) v433 <= v432;
    always @(posedge clk) v434 <= v433;
    always @(posedge clk) v435 <= v434;
    always @(posedge clk) v436 <= v435;
    always @(posedge clk) v438 <= v17;
    always @(posedge clk) v439 <= v438;
    always @(posedge clk) v440 <= v439;
    always @(posedge clk) v441 <= v440;
    always @(posedge clk) v442 <= v441;
    always @(posedge clk) v443 <= v442;
    always @(posedge clk) v444 <= v443;
    always @(posedge clk) v446 <= v18;
    always @(posedge clk) v447 <= v446;
    always @(posedge clk) v448 <= v447;
    always @(posedge clk) v449 <= v448;
    always @(posedge clk) v450 <= v449;
    always @(posedge clk) v451 <= v450;
    always @(posedge clk) v452 <= v451;
    always @(posedge clk) v454 <= v19;
    always @(posedge clk) v455 <= v454;
    always @(posedge clk) v456 <= v455;
    always @(posedge clk) v457 <= v456;
    always @(posedge clk) v458 <= v457;
    always @(posedge clk) v459 <= v458;
    always @(posedge clk) v460 <= v459;
    always @(posedge clk) v470 <= v429;
    always @(posedge clk) v471 <= v463;
    always @(posedge clk) v472 <= v465;
    always @(posedge clk) v473 <= v467;
    always @(posedge clk) v474 <= v469;

    assign out_valid = valid[8];
    assign score = v470;
    assign fire[0] = out_valid & v471;
    assign fire[1] = out_valid & v472;
    assign fire[2] = out_valid & v473;
    assign fire[3] = out_valid & v474;
endmodule

// A table that many cells read is a module, so that each has its own copy and a tool can map it once.
module qae_embedded_trigger_table0 (input [5:0] address, output [2:0] entry);
    localparam [63:0] BIT0 = 64'hffff00f2;
    assign entry[0] = BIT0[address];
    localparam [63:0] BIT1 = 64'hffffffff000000fc;
    assign entry[1] = BIT1[address];
    localparam [63:0] BIT2 = 64'hffffffffffffff00;
    assign entry[2] = BIT2[address];
endmodule

// A table that many cells read is a module, so that each has its own copy and a tool can map it once.
module qae_embedded_trigger_table1 (input [5:0] address, output [3:0] entry);
    localparam [63:0] BIT0 = 64'hffff00f2;
    assign entry[0] = BIT0[address];
    localparam [63:0] BIT1 = 64'hffffff02;
    assign entry[1] = BIT1[address];
    localparam [63:0] BIT2 = 64'hffffffff00000002;
    assign entry[2] = BIT2[address];
    localparam [63:0] BIT3 = 64'hfffffffffffffffc;
    assign entry[3] = BIT3[address];
endmodule

// A table that many cells read is a module, so that each has its own copy and a tool can map it once.
module qae_embedded_trigger_table2 (input [1:0] address, output [3:0] entry);
    localparam [3:0] BIT0 = 4'h2;
    assign entry[0] = BIT0[address];
    localparam [3:0] BIT1 = 4'hc;
    assign entry[1] = BIT1[address];
    localparam [3:0] BIT2 = 4'he;
    assign entry[2] = BIT2[address];
    localparam [3:0] BIT3 = 4'he;
    assign entry[3] = BIT3[address];
endmodule
