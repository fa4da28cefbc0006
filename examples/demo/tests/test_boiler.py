import unittest

from boiler import pressure_kpa


class PressureTest(unittest.TestCase):
    def test_water_boils_at_one_atmosphere(self):
        self.assertAlmostEqual(pressure_kpa(100), 101.3, places=1)

    def test_ice_is_refused(self):
        with self.assertRaises(ValueError):
            pressure_kpa(-5)
