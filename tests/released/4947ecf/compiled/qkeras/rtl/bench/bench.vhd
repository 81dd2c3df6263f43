-- Drives qkeras_trigger with a new event as often as it takes one. A line of `inputs` holds an event's codes and thresholds, and a
-- line of `outputs` its outputs and fire bits, each as a string of bits.
library ieee;
use ieee.std_logic_1164.all;
use std.textio.all;

entity bench is
    generic (inputs : string := "inputs.txt"; outputs : string := "outputs.txt");
end entity;

architecture simulation of bench is
    signal clk, reset, in_valid, out_valid : std_logic := '0';
    signal feature0 : std_logic_vector(7 downto 0) := (others => '0');
    signal feature1 : std_logic_vector(7 downto 0) := (others => '0');
    signal feature2 : std_logic_vector(7 downto 0) := (others => '0');
    signal threshold0 : std_logic_vector(23 downto 0) := (others => '0');
    signal threshold1 : std_logic_vector(23 downto 0) := (others => '0');
    signal threshold2 : std_logic_vector(23 downto 0) := (others => '0');
    signal threshold3 : std_logic_vector(23 downto 0) := (others => '0');
    signal threshold4 : std_logic_vector(23 downto 0) := (others => '0');
    signal score : std_logic_vector(22 downto 0);
    signal fire : std_logic_vector(4 downto 0);
begin
    trigger : entity work.qkeras_trigger port map (
        clk, reset, in_valid,
        feature0,
        feature1,
        feature2,
        threshold0,
        threshold1,
        threshold2,
        threshold3,
        threshold4,
        out_valid, score, fire);

    process
        file events : text open read_mode is inputs;
        file results : text open write_mode is outputs;
        variable row : line;
        variable word : std_logic_vector(63 downto 0);
        variable idle, clock : natural := 0;
    begin
        while idle < 28 loop
            if endfile(events) or clock mod 1 /= 0 then
                in_valid <= '0';
                idle := idle + 1;
            else
                readline(events, row);
                read(row, word(7 downto 0));
                feature0 <= word(7 downto 0);
                read(row, word(7 downto 0));
                feature1 <= word(7 downto 0);
                read(row, word(7 downto 0));
                feature2 <= word(7 downto 0);
                read(row, word(23 downto 0));
                threshold0 <= word(23 downto 0);
                read(row, word(23 downto 0));
                threshold1 <= word(23 downto 0);
                read(row, word(23 downto 0));
                threshold2 <= word(23 downto 0);
                read(row, word(23 downto 0));
                threshold3 <= word(23 downto 0);
                read(row, word(23 downto 0));
                threshold4 <= word(23 downto 0);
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
