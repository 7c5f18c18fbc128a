<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>9.0</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>

  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
    <!-- enricher commits after each round. These publish a long round as it goes, and one that was cut short. -->
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
    <autoSoftCommit>
      <maxTime>60000</maxTime>
    </autoSoftCommit>
  </updateHandler>

  <query>
    <filterCache size="64"/>
  </query>

  <requestHandler name="/select" class="solr.SearchHandler"/>
</config>
