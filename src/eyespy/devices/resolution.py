"""Whether a monitor has the resolution that the rig's sizes in degrees rest on."""

from eyespy.study.settings.rig import Screen


def wrong_size(found_px: tuple[int, int], screen: Screen) -> str:
    """Return what is wrong with a monitor of this resolution, if anything is."""
    if found_px == (screen.width_px, screen.height_px):
        return ""
    return (
        f"The monitor shows {found_px[0]}x{found_px[1]} pixels and rig.toml says "
        f"{screen.width_px}x{screen.height_px}, so sizes in degrees would be wrong. Set that "
        "resolution, or correct [screen] and build the stimuli again."
    )
