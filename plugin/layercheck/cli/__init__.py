"""The layercheck command."""
