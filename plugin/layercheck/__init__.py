"""layercheck"""
