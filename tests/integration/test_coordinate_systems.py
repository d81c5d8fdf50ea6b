"""The CRS of an input file does not affect depths, distances or areas."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely


def test_crs_option_overrides_the_declared_crs(write_input, write_raster, buildings, predicted):
    path = write_input("a.gpkg", buildings.set_crs(6677, allow_override=True))
    depth_path = write_raster("d.tif", buildings["depth"])
    assert predicted(path, "--depth", depth_path, "--crs", "buildings:EPSG:6678")["depth_m"][0] == 3


@pytest.mark.parametrize("crs", [4326, 3857])
@pytest.mark.parametrize(("lon", "lat"), [(180, -16.8), (141.3, 38.4)], ids=["Fiji", "Japan"])
def test_distances_and_areas_are_in_ground_meters(write_input, run, tmp_path, crs, lon, lat):
    local_crs = f"+proj=tmerc +lon_0={lon} +lat_0={lat} +datum=WGS84"
    x, y = np.array([-300, -3, 300]), np.array([100, 200, 300])
    footprints = gpd.GeoDataFrame(geometry=shapely.box(x - 5, y - 5, x + 5, y + 5), crs=local_crs)
    coastline = gpd.GeoDataFrame(
        geometry=[shapely.LineString([(-900, 0), (900, 0)])], crs=local_crs
    )
    buildings_path = write_input("town.gpkg", footprints.to_crs(crs))
    coastline_path = write_input("coast.gpkg", coastline.to_crs(crs))
    result = run(
        "features", buildings_path, "--coastline", coastline_path, "--out", tmp_path / "out.csv"
    )
    assert result.exit_code == 0, result.output
    table = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(table["FA"], 100, rtol=1e-4)
    np.testing.assert_allclose(table["Distance"], y, rtol=1e-4)
