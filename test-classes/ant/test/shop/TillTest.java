package shop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import org.junit.Test;

public class TillTest {
    @Test
    public void adds() { assertEquals(5, Till.total("2", "3")); }

    @Test
    public void runsOnMinijvm() { assertTrue(System.getProperty("java.vm.name").contains("minijvm")); }
}
