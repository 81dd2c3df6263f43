-- Drives qae_embedded_trigger with a new event as often as it takes one. A line of `inputs` holds an event's codes and thresholds, and a
-- line of `outputs` its outputs and fire bits, each as a string of bits.
library ieee;
use ieee.std_logic_1164.all;
use std.textio.all;

entity bench is
    generic (inputs : string := "inputs.txt"; outputs : string := "outputs.txt");
end entity;

architecture simulation of bench is
    signal clk, reset, in_valid, out_valid : std_logic := '0';
    signal met_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal met_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal electron1_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal electron1_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal electron1_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal electron2_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal electron2_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal electron2_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal electron3_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal electron3_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal electron3_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal electron4_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal electron4_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal electron4_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal muon1_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal muon1_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal muon1_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal muon2_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal muon2_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal muon2_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal muon3_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal muon3_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal muon3_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal muon4_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal muon4_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal muon4_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet1_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet1_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet1_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet2_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet2_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet2_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet3_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet3_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet3_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet4_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet4_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet4_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet5_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet5_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet5_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet6_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet6_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet6_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet7_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet7_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet7_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet8_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet8_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet8_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet9_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet9_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet9_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal jet10_pt : std_logic_vector(13 downto 0) := (others => '0');
    signal jet10_eta : std_logic_vector(7 downto 0) := (others => '0');
    signal jet10_phi : std_logic_vector(7 downto 0) := (others => '0');
    signal threshold0 : std_logic_vector(14 downto 0) := (others => '0');
    signal threshold1 : std_logic_vector(14 downto 0) := (others => '0');
    signal threshold2 : std_logic_vector(14 downto 0) := (others => '0');
    signal threshold3 : std_logic_vector(14 downto 0) := (others => '0');
    signal score : std_logic_vector(13 downto 0);
    signal fire : std_logic_vector(3 downto 0);
begin
    trigger : entity work.qae_embedded_trigger port map (
        clk, reset, in_valid,
        met_pt,
        met_phi,
        electron1_pt,
        electron1_eta,
        electron1_phi,
        electron2_pt,
        electron2_eta,
        electron2_phi,
        electron3_pt,
        electron3_eta,
        electron3_phi,
        electron4_pt,
        electron4_eta,
        electron4_phi,
        muon1_pt,
        muon1_eta,
        muon1_phi,
        muon2_pt,
        muon2_eta,
        muon2_phi,
        muon3_pt,
        muon3_eta,
        muon3_phi,
        muon4_pt,
        muon4_eta,
        muon4_phi,
        jet1_pt,
        jet1_eta,
        jet1_phi,
        jet2_pt,
        jet2_eta,
        jet2_phi,
        jet3_pt,
        jet3_eta,
        jet3_phi,
        jet4_pt,
        jet4_eta,
        jet4_phi,
        jet5_pt,
        jet5_eta,
        jet5_phi,
        jet6_pt,
        jet6_eta,
        jet6_phi,
        jet7_pt,
        jet7_eta,
        jet7_phi,
        jet8_pt,
        jet8_eta,
        jet8_phi,
        jet9_pt,
        jet9_eta,
        jet9_phi,
        jet10_pt,
        jet10_eta,
        jet10_phi,
        threshold0,
        threshold1,
        threshold2,
        threshold3,
        out_valid, score, fire);

    process
        file events : text open read_mode is inputs;
        file results : text open write_mode is outputs;
        variable row : line;
        variable word : std_logic_vector(63 downto 0);
        variable idle, clock : natural := 0;
    begin
        while idle < 34 loop
            if endfile(events) or clock mod 1 /= 0 then
                in_valid <= '0';
                idle := idle + 1;
            else
                readline(events, row);
                read(row, word(13 downto 0));
                met_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                met_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                electron1_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                electron1_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                electron1_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                electron2_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                electron2_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                electron2_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                electron3_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                electron3_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                electron3_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                electron4_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                electron4_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                electron4_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                muon1_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                muon1_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                muon1_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                muon2_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                muon2_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                muon2_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                muon3_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                muon3_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                muon3_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                muon4_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                muon4_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                muon4_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet1_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet1_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet1_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet2_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet2_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet2_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet3_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet3_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet3_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet4_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet4_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet4_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet5_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet5_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet5_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet6_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet6_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet6_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet7_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet7_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet7_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet8_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet8_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet8_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet9_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet9_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet9_phi <= word(7 downto 0);
                read(row, word(13 downto 0));
                jet10_pt <= word(13 downto 0);
                read(row, word(7 downto 0));
                jet10_eta <= word(7 downto 0);
                read(row, word(7 downto 0));
                jet10_phi <= word(7 downto 0);
                read(row, word(14 downto 0));
                threshold0 <= word(14 downto 0);
                read(row, word(14 downto 0));
                threshold1 <= word(14 downto 0);
                read(row, word(14 downto 0));
                threshold2 <= word(14 downto 0);
                read(row, word(14 downto 0));
                threshold3 <= word(14 downto 0);
                in_valid <= '1';
                idle := 0;
            end if;
            wait for 1 ns;
            if out_valid = '1' then
                deallocate(row);
                write(row, to_string(score) & " " &  to_string(fire));
                writeline(results, row);
            end if;
            clk <= '1';
            wait for 1 ns;
            clk <= '0';
            clock := clock + 1;
        end loop;
        wait;
    end process;
end architecture;
