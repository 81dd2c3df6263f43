<?xml version="1.0" encoding="UTF-8"?>
<!-- A made-up menu in CMS's form, for docs/level1-tutorial.md. With no scale_set, the standard scales apply. -->
<tmxsd:menu xmlns:tmxsd="http://www.cern.ch/tmxsd/1.0.0">
  <name>L1Menu_Example</name>
  <algorithm>
    <name>L1_SingleMu60</name>
    <expression>MU60[MU-QLTY_SNGL]</expression>
    <index>0</index>
    <cut><name>MU-QLTY_SNGL</name><object>MU</object><type>QLTY</type><minimum>0</minimum><maximum>0</maximum><data>12,13,14,15</data></cut>
  </algorithm>
  <algorithm>
    <name>L1_DoubleMu25_OS</name>
    <expression>comb{MU25,MU25}[CHGCOR_OS]</expression>
    <index>1</index>
    <cut><name>CHGCOR_OS</name><object/><type>CHGCOR</type><minimum>0</minimum><maximum>0</maximum><data>os</data></cut>
  </algorithm>
  <algorithm>
    <name>L1_SingleIsoEG70er2p1</name>
    <expression>EG70[EG-ETA_2p13,EG-ISO_0xA]</expression>
    <index>10</index>
    <cut><name>EG-ETA_2p13</name><object>EG</object><type>ETA</type><minimum>-2.1315</minimum><maximum>2.1315</maximum><data/></cut>
    <cut><name>EG-ISO_0xA</name><object>EG</object><type>ISO</type><minimum>0</minimum><maximum>0</maximum><data>1,3</data></cut>
  </algorithm>
  <algorithm>
    <name>L1_DoubleTau60</name>
    <expression>comb{TAU60,TAU60}</expression>
    <index>20</index>
  </algorithm>
  <algorithm>
    <name>L1_DoubleJet_90_35_Mass_Min800</name>
    <expression>comb{JET90,JET35} AND mass_inv{JET35,JET35}[MASS_MIN_800]</expression>
    <index>30</index>
    <cut><name>MASS_MIN_800</name><object/><type>MASS</type><minimum>800</minimum><maximum>151982</maximum><data/></cut>
  </algorithm>
  <algorithm>
    <name>L1_HTT280er</name>
    <expression>HTT280</expression>
    <index>40</index>
  </algorithm>
  <algorithm>
    <name>L1_ETMHF100</name>
    <expression>ETMHF100</expression>
    <index>41</index>
  </algorithm>
</tmxsd:menu>
