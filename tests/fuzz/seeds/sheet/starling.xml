<TextureAtlas imagePath="a.png">
  <SubTexture name="walk_2.png" x="0" y="0" width="2" height="3" rotated="true" pivotX="1.5"/>
  <SubTexture name="walk_10.png" x="2" y="0" width="2" height="2" frameX="-1" frameWidth="4"/>
</TextureAtlas>
